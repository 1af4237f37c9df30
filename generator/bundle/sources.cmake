add_library(rocload_bundle INTERFACE)
