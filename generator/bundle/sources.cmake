rocload_layer(bundle STANDARD 11
  SOURCES bundle.c commit.c compare.c contents.c libraries.c overlap.c record.c stage.c
  USES rocload_model)
