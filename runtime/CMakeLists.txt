# Users get these files pasted together by the templates. Here they are built as layers, for the
# generator's own use and so that each is compiled and linted by itself.

rocload_layer(base STANDARD 99 SOURCES escape.c pool.c text.c)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
rocload_layer(os STANDARD 99
  SOURCES path.c ${rocload_os}_files.c ${rocload_os}_loader.c ${rocload_os}_host.c
          ${rocload_os}_lock.c ${rocload_os}_modules.c ${rocload_os}_process.c
          ${rocload_os}_symbols.c
  USES rocload_base
  HIDES Threads::Threads ${CMAKE_DL_LIBS})
if(WIN32)
  target_sources(rocload_os PRIVATE os/windows_wide.c)
else()
  target_sources(rocload_os PRIVATE os/posix_glibc.c)
endif()

rocload_layer(image STANDARD 99
  SOURCES address.c binary.c bytes.c elf_dynamic.c elf_symbols.c elf_tables.c elf_verify.c
          extensions.c identify.c known_names.c loader_cache.c msgpack.c names.c pe.c
          pe_settings.c pe_verify.c sections.c strings.c
  USES rocload_base)

rocload_layer(core STANDARD 99
  SOURCES api.c folder.c inspect.c load.c locate.c pin.c python.c report.c request.c resolve.c
          root.c select.c
  USES rocload_os
  HIDES rocload_image)
target_compile_definitions(rocload_core PUBLIC ROCLOAD_PORTABLE=1)

rocload_layer(order STANDARD 99 SOURCES cycles.c graph.c rank.c USES rocload_core)

rocload_layer(discover STANDARD 99
  SOURCES accept.c attempt.c check.c choose.c data.c entries.c files.c finder.c folders.c
          imports.c installations.c listing.c loaded.c lookup.c memory.c needs.c pairing.c roots.c
          system.c table.c version.c wording.c
  USES rocload_core
  HIDES rocload_image rocload_order)

rocload_layer(gpu STANDARD 99
  SOURCES api.c code.c kpack.c library.c miopen.c processors.c step.c target.c targets.c tensile.c
  USES rocload_core rocload_image)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_sources(rocload_gpu PRIVATE gpu/posix_topology.c)
else()
  target_sources(rocload_gpu PRIVATE gpu/no_topology.c)
endif()

# The generator has no use for this one, so only the tests' build asks for it.
rocload_layer(stubs STANDARD 99 SOURCES bind.c hip_startup.c USES rocload_core)

rocload_layer(explain STANDARD 99
  SOURCES aliases.c analysis.c bind_elf.c bind_pe.c bind_tls.c deferred.c deferred_copies.c
          deferred_opens.c diagnose_file.c diagnose_status.c diagnose_unresolved.c environment.c
          findings.c map.c open.c print_json.c print_text.c search.c search_cache.c search_elf.c
          search_machine.c search_pe.c search_tree.c simulate_call.c simulate_file.c simulate_gate.c
          simulate_preload.c verify.c writer.c
  USES rocload_core rocload_image)

rocload_layer(doctor STANDARD 99
  SOURCES api.c device_code.c doctor.c installations.c print_json.c print_text.c problems.c
          variables.c
  USES rocload_explain rocload_gpu)
target_compile_definitions(rocload_doctor PRIVATE ROCLOAD_GENERATOR_VERSION="${PROJECT_VERSION}")
