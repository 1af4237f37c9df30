# Users get these files pasted together by the templates. Here they are built as layers, for the
# generator's own use and so that each is compiled and linted by itself.

rocload_layer(base STANDARD 99 SOURCES text.c escape.c)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
rocload_layer(os STANDARD 99
  SOURCES path.c ${rocload_os}_files.c ${rocload_os}_loader.c ${rocload_os}_host.c
  USES rocload_base
  HIDES Threads::Threads ${CMAKE_DL_LIBS})
if(WIN32)
  target_sources(rocload_os PRIVATE os/windows_wide.c)
endif()

rocload_layer(image STANDARD 99
  SOURCES bytes.c identify.c address.c binary.c elf_dynamic.c elf_symbols.c pe.c strings.c names.c
  USES rocload_base)

rocload_layer(core STANDARD 99
  SOURCES api.c folder.c load.c locate.c report.c resolve.c root.c select.c
  USES rocload_os
  HIDES rocload_image)

rocload_layer(explain STANDARD 99
  SOURCES analysis.c bind_elf.c bind_pe.c deferred.c diagnose_file.c diagnose_unresolved.c
          findings.c map.c open.c print_json.c print_text.c search.c search_cache.c search_tree.c
          simulate_call.c simulate_file.c simulate_gate.c simulate_preload.c
  USES rocload_core rocload_image)
