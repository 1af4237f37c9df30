# Users get these files pasted together by the templates. Here they are built as layers, for the
# generator's own use and so that each is compiled and linted by itself.

rocload_layer(base STANDARD 99 SOURCES escape.c text.c)

if(WIN32)
  set(os_sources not_linux.c not_linux_host.c windows.c windows_folders.c windows_host.c
                 windows_symbols.c)
else()
  set(os_sources linux.c linux_folders.c linux_host.c posix.c posix_host.c posix_symbols.c)
endif()
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
rocload_layer(os STANDARD 99
  SOURCES path.c ${os_sources}
  USES rocload_base
  HIDES Threads::Threads ${CMAKE_DL_LIBS})

rocload_layer(image STANDARD 99
  SOURCES binary.c elf_symbols.c elf_verify.c image.c loader_cache.c names.c pe.c pe_imports.c
          sections.c system_names.c
  USES rocload_base)

rocload_layer(tree STANDARD 99
  SOURCES contents.c releases.c tree.c work.c
  USES rocload_os rocload_image)

rocload_layer(core STANDARD 99
  SOURCES api.c check.c fixed.c load.c pin.c plan.c python_roots.c scope.c search.c
  USES rocload_tree)

rocload_layer(discover STANDARD 99
  SOURCES api.c follow.c judge.c layout.c match.c places.c system.c
  USES rocload_core)

rocload_layer(gpu STANDARD 99
  SOURCES api.c code.c data.c kpack.c library.c processors.c rocm_libraries.c target.c verdict.c
  USES rocload_core rocload_image)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_sources(rocload_gpu PRIVATE gpu/posix_topology.c)
else()
  target_sources(rocload_gpu PRIVATE gpu/no_topology.c)
endif()

# The generator has no use for this one, so only the tests' build asks for it.
rocload_layer(stubs STANDARD 99 SOURCES bind.c hip_startup.c USES rocload_core)

rocload_layer(explain STANDARD 99
  SOURCES analysis.c bind.c deferred.c diagnose_file.c map.c modules.c process.c search.c
          search_tree.c simulate_call.c simulate_preload.c writer.c
  USES rocload_core rocload_image)

rocload_layer(doctor STANDARD 99
  SOURCES api.c doctor.c gpu_check.c print_text.c
  USES rocload_explain rocload_gpu)
target_compile_definitions(rocload_doctor PRIVATE ROCLOAD_GENERATOR_VERSION="${PROJECT_VERSION}")
