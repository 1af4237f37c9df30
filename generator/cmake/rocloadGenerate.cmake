# rocload_generate(TARGET MANIFEST file [ROOT dir... [FAMILY name] [CONSUMERS LIST=FILE...]
#                  [DROP_MISSING]] [PREFIX name] [PORTABLE] [GPU_CHECK] [NO_EXPLAIN] [PYTHON]
#                  [STUBS name... [STUBS_ONLY file] [STUBS_ANY_VERSION]])
#
# Adds TARGET, a static and position-independent library of the table and the runtime, and sets
# TARGET_FOLDER to the generated folder. With ROOT, the manifest is first brought into line with the
# binaries there; the copy in the source tree is not changed. With PORTABLE, the table finds any
# release at run time. GPU_CHECK adds rocload_check_gpu(). With PYTHON, the folder is a Python
# package, and TARGET_native builds its shared library. STUBS adds link stubs for what those
# libraries export under ROOT; a PORTABLE table is then scanned only if it has CONSUMERS. They
# bind only the major versions that ROOT has, unless STUBS_ANY_VERSION is given.

include_guard(GLOBAL)
cmake_policy(VERSION 3.22...3.25)
include("${CMAKE_CURRENT_LIST_DIR}/rocloadInstall.cmake")

# Sets `result` to a target or a path that runs on the build machine. CMake puts
# CMAKE_CROSSCOMPILING_EMULATOR before a command only if that names its target.
function(_rocload_find_generator result)
  if(ROCLOAD_EXECUTABLE AND NOT IS_ABSOLUTE "${ROCLOAD_EXECUTABLE}")
    message(FATAL_ERROR "ROCLOAD_EXECUTABLE must be an absolute path, not ${ROCLOAD_EXECUTABLE}")
  elseif(ROCLOAD_EXECUTABLE)
    set(${result} "${ROCLOAD_EXECUTABLE}" PARENT_SCOPE)
  elseif(TARGET rocload::rocload)
    set(${result} rocload::rocload PARENT_SCOPE)
  else()
    find_program(ROCLOAD_EXECUTABLE rocload NO_CMAKE_FIND_ROOT_PATH
                 DOC "A rocload that runs on the build machine")
    if(NOT ROCLOAD_EXECUTABLE AND NOT CMAKE_CROSSCOMPILING)
      message(FATAL_ERROR
        "rocload_generate: rocload::rocload is not visible here. Call find_package(rocload) in "
        "this directory, or in one above it.")
    elseif(NOT ROCLOAD_EXECUTABLE)
      message(FATAL_ERROR
        "rocload_generate: a cross build needs a rocload that runs on this host. Build or install "
        "one, and put it on PATH or pass -DROCLOAD_EXECUTABLE=/path/to/rocload.")
    endif()
    set(${result} "${ROCLOAD_EXECUTABLE}" PARENT_SCOPE)
  endif()
endfunction()

# CMake 3.25 adds each depfile to its record of the earlier ones, so a binary that a new release has
# dropped would make every later build run the command again.
macro(_rocload_forget_depfiles result)
  set(${result} "${CMAKE_COMMAND}" -E rm -f
      "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/compiler_depend.internal")
endmacro()

# Adds the command that scans into `scanned`. It reads the caller's variables.
function(_rocload_add_scan scanned)
  set(flags "")
  set(inputs "")
  foreach(consumer IN LISTS arg_CONSUMERS)
    if(NOT consumer MATCHES "^([^=]+)=(.+)$")
      message(FATAL_ERROR "rocload_generate: CONSUMERS takes LIST=FILE, not \"${consumer}\"")
    endif()
    set(list "${CMAKE_MATCH_1}")
    set(path "${CMAKE_MATCH_2}")
    if(NOT path MATCHES "^\\$<")
      cmake_path(ABSOLUTE_PATH path NORMALIZE)
    endif()
    list(APPEND flags --consumer "${list}=${path}")
    list(APPEND inputs "${path}")
  endforeach()
  if(arg_FAMILY)
    list(APPEND flags --family "${arg_FAMILY}")
  endif()
  if(arg_DROP_MISSING)
    list(APPEND flags --drop-missing)
  endif()
  if(arg_GPU_CHECK)
    list(APPEND flags --targets)
  endif()
  _rocload_forget_depfiles(forget)
  # rocload leaves an unchanged file untouched, which Make would take for work still to do. Nobody
  # else writes `scanned`, so it may be replaced even if it has no checksum to show that.
  add_custom_command(
    OUTPUT "${scanned}"
    COMMAND "${generator}" scan ${roots} --manifest "${arg_MANIFEST}" --platform ${platform}
            --out "${scanned}" --depfile "${scanned}.d" --not-for-make --force ${flags}
    COMMAND "${CMAKE_COMMAND}" -E touch "${scanned}"
    COMMAND ${forget}
    DEPENDS "${arg_MANIFEST}" "${generator}" ${inputs}
    DEPFILE "${scanned}.d"
    COMMENT "Scanning ${roots}"
    VERBATIM)
endfunction()

# Adds the command that writes `source` and `header`. It reads the caller's variables.
function(_rocload_add_stubs source header)
  set(flags "")
  foreach(root IN LISTS roots)
    list(APPEND flags --root "${root}")
  endforeach()
  if(arg_FAMILY)
    list(APPEND flags --family "${arg_FAMILY}")
  endif()
  if(arg_STUBS_ONLY)
    cmake_path(ABSOLUTE_PATH arg_STUBS_ONLY NORMALIZE)
    list(APPEND flags --only "${arg_STUBS_ONLY}")
  endif()
  if(arg_STUBS_ANY_VERSION)
    list(APPEND flags --any-version)
  endif()
  _rocload_forget_depfiles(forget)
  set(depfile "${work}/${target}.stubs.d")
  add_custom_command(
    OUTPUT "${source}" "${header}"
    COMMAND "${generator}" stubs "${manifest}" ${arg_STUBS} --out "${folder}" --platform ${platform}
            --prefix ${arg_PREFIX} --depfile "${depfile}" --not-for-make ${flags}
    COMMAND "${CMAKE_COMMAND}" -E touch "${source}"
    COMMAND ${forget}
    DEPENDS "${stamp}" "${generator}" ${arg_STUBS_ONLY}
    DEPFILE "${depfile}"
    COMMENT "Generating the stubs of ${target}"
    VERBATIM)
  # gcc's LTO leaves what assembly defines out of an archive's index.
  set_property(SOURCE "${source}" APPEND PROPERTY COMPILE_OPTIONS
               "$<$<OR:$<C_COMPILER_ID:GNU>,$<CXX_COMPILER_ID:GNU>>:-fno-lto>")
endfunction()

function(rocload_generate target)
  cmake_parse_arguments(PARSE_ARGV 1 arg
                        "PORTABLE;GPU_CHECK;NO_EXPLAIN;PYTHON;DROP_MISSING;STUBS_ANY_VERSION"
                        "MANIFEST;FAMILY;PREFIX;STUBS_ONLY" "ROOT;CONSUMERS;STUBS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "rocload_generate: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif("ROOT" IN_LIST ARGN AND "${arg_ROOT}" STREQUAL "")
    message(FATAL_ERROR "rocload_generate: ROOT is empty")
  elseif(NOT arg_MANIFEST)
    message(FATAL_ERROR "rocload_generate: MANIFEST is required")
  elseif(NOT arg_ROOT AND (arg_CONSUMERS OR arg_FAMILY OR arg_DROP_MISSING))
    message(FATAL_ERROR "rocload_generate: CONSUMERS, FAMILY and DROP_MISSING need ROOT")
  elseif(("STUBS" IN_LIST ARGN OR arg_STUBS_ONLY OR arg_STUBS_ANY_VERSION)
         AND NOT (arg_STUBS AND arg_ROOT))
    message(FATAL_ERROR
      "rocload_generate: STUBS needs the names of libraries, and a ROOT that has them")
  endif()
  if(NOT DEFINED arg_PREFIX)
    set(arg_PREFIX rocload)
  endif()
  set(platform linux)
  if(WIN32)
    set(platform windows)
  endif()
  _rocload_find_generator(generator)

  set(work "${CMAKE_CURRENT_BINARY_DIR}/rocload_generated")
  set(folder "${work}/${target}")
  cmake_path(ABSOLUTE_PATH arg_MANIFEST NORMALIZE)
  set(manifest "${arg_MANIFEST}")
  set(roots "")
  foreach(root IN LISTS arg_ROOT)
    cmake_path(ABSOLUTE_PATH root NORMALIZE)
    list(APPEND roots "${root}")
  endforeach()
  # A scan would tie a portable table to the release that only its stubs are to be read from.
  if(arg_ROOT AND (arg_CONSUMERS OR NOT (arg_PORTABLE AND arg_STUBS)))
    cmake_path(GET arg_MANIFEST FILENAME name)
    set(manifest "${work}/${target}.scan/${name}")
    _rocload_add_scan("${manifest}")
  endif()

  set(flags "")
  set(sources ${arg_PREFIX}.c ${arg_PREFIX}_table.c)
  set(others ${arg_PREFIX}.h ${arg_PREFIX}_private.h preload.json LICENSE.rocload)
  if(arg_PORTABLE)
    list(APPEND flags --portable)
    list(APPEND sources ${arg_PREFIX}_discover.c)
  endif()
  if(arg_GPU_CHECK)
    list(APPEND flags --gpu-check)
    list(APPEND sources ${arg_PREFIX}_gpu.c)
    list(APPEND others ${arg_PREFIX}_gpu.h)
  endif()
  if(arg_NO_EXPLAIN)
    list(APPEND flags --no-explain)
  else()
    list(APPEND sources ${arg_PREFIX}_explain.c)
    list(APPEND others ${arg_PREFIX}_explain.h)
  endif()
  if(arg_PYTHON)
    list(APPEND flags --python)
    list(APPEND others __init__.py py.typed)
  endif()
  list(TRANSFORM sources PREPEND "${folder}/")
  list(TRANSFORM others PREPEND "${folder}/")

  # The stamp comes first: Make ties the command to the first output, and the rest may stay old.
  set(stamp "${work}/${target}.stamp")
  set(depfile "${work}/${target}.d") # for the files that the manifest extends
  _rocload_forget_depfiles(forget)
  add_custom_command(
    OUTPUT "${stamp}" ${sources} ${others}
    COMMAND "${generator}" generate "${manifest}" --out "${folder}" --platform ${platform}
            --prefix ${arg_PREFIX} --depfile "${depfile}" --depfile-target "${stamp}"
            --not-for-make ${flags}
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    COMMAND ${forget}
    DEPENDS "${manifest}" "${generator}"
    DEPFILE "${depfile}"
    COMMENT "Generating ${target}"
    VERBATIM)

  if(arg_STUBS)
    _rocload_add_stubs("${folder}/${arg_PREFIX}_stubs.c" "${folder}/${arg_PREFIX}_stubs.h")
    list(APPEND sources "${folder}/${arg_PREFIX}_stubs.c")
  endif()

  # A project that enables only C++ gets the sources compiled as that.
  if(NOT CMAKE_C_COMPILE_OBJECT)
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  endif()
  add_library(${target} STATIC "${stamp}" ${sources})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  # For rocload_install()
  set_target_properties(${target} PROPERTIES
    ROCLOAD_MANIFEST "${manifest}" ROCLOAD_ROOT "${roots}" ROCLOAD_FAMILY "${arg_FAMILY}"
    ROCLOAD_PLATFORM ${platform})
  if(NOT WIN32) # before glibc 2.34, these were libraries of their own
    target_link_libraries(${target} PUBLIC ${CMAKE_DL_LIBS} pthread)
  endif()

  # CMake's HIP language, hip::host and hipcc link the real library too. The stubs must come before
  # that on the command line, so that nothing needs it, and then the linker must drop it. The flag
  # holds for the whole link, so it is kept from a program that cannot be linking ROCm.
  if(arg_STUBS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    list(JOIN arg_STUBS "|" names)
    set(linked "$<TARGET_PROPERTY:LINK_LIBRARIES>$<SEMICOLON>${CMAKE_CXX_COMPILER}")
    set(may_link "$<OR:$<TARGET_EXISTS:hip::host>,$<TARGET_EXISTS:hip-lang::device>,\
$<BOOL:$<FILTER:${linked},INCLUDE,hipcc|(^|lib|::|-l)(${names})([.]|$)>>>")
    foreach(option LINKER:--as-needed LINKER:--undefined=${arg_PREFIX}_bind $<TARGET_FILE:${target}>)
      target_link_options(${target} INTERFACE "$<${may_link}:${option}>")
    endforeach()
  endif()

  if(arg_PYTHON)
    string(TOUPPER "${arg_PREFIX}_SHARED" shared)
    add_library(${target}_native MODULE ${sources})
    add_dependencies(${target}_native ${target}) # or both would run the generator at once
    target_compile_definitions(${target}_native PRIVATE ${shared})
    target_link_libraries(${target}_native PRIVATE "$<TARGET_PROPERTY:${target},LINK_LIBRARIES>")
    # The expression keeps a multi-config generator from adding a folder for each configuration.
    set_target_properties(${target}_native PROPERTIES
      UNITY_BUILD OFF PREFIX "" OUTPUT_NAME ${arg_PREFIX}_native
      LIBRARY_OUTPUT_DIRECTORY "$<1:${folder}>")
  endif()
  set(${target}_FOLDER "${folder}" PARENT_SCOPE)
endfunction()
