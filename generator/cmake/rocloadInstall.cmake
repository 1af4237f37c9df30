# rocload_install([TARGET] NAMES name... DESTINATION dir [MANIFEST file] [ROOT dir...] [FAMILY name]
#                 [SCAN] [GPUS target...] [STRICT] [COMPONENT name] [EXCLUDE_FROM_ALL])
#
# Adds an install rule that runs `rocload bundle`. TARGET is one of rocload_generate(), and gives
# the manifest, the roots and the family, unless those are given here. With SCAN, the manifest is
# first brought into line with the roots, as that of a portable table must be.
#
# The install script includes this file too, for _rocload_run_install().

include_guard(GLOBAL)
cmake_policy(VERSION 3.22...3.25)

# Two bundles in one folder would each remove the other's files.
function(_rocload_claim_destination destination)
  cmake_path(SET key NORMALIZE "${destination}/")
  get_property(claimed GLOBAL PROPERTY ROCLOAD_DESTINATIONS)
  if(key IN_LIST claimed)
    message(FATAL_ERROR
      "rocload_install: \"${destination}\" has a bundle already; give all of its NAMES in one call")
  endif()
  set_property(GLOBAL APPEND PROPERTY ROCLOAD_DESTINATIONS "${key}")
endfunction()

function(rocload_install)
  cmake_parse_arguments(PARSE_ARGV 0 arg "SCAN;STRICT;EXCLUDE_FROM_ALL"
                        "DESTINATION;MANIFEST;FAMILY;COMPONENT" "NAMES;ROOT;GPUS")
  set(target "")
  if(ARGC GREATER 0 AND ARGV0 IN_LIST arg_UNPARSED_ARGUMENTS)
    list(POP_FRONT arg_UNPARSED_ARGUMENTS target)
  endif()
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "rocload_install: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  # An empty variable must not pass for the target's root, or for every GPU.
  foreach(keyword NAMES DESTINATION MANIFEST ROOT GPUS)
    if(keyword IN_LIST ARGN AND "${arg_${keyword}}" STREQUAL "")
      message(FATAL_ERROR "rocload_install: ${keyword} is empty")
    endif()
  endforeach()

  set(arg_PLATFORM linux)
  if(WIN32)
    set(arg_PLATFORM windows)
  endif()
  if(NOT target STREQUAL "")
    set(is_table FALSE)
    if(TARGET "${target}")
      get_property(is_table TARGET "${target}" PROPERTY ROCLOAD_MANIFEST SET)
    endif()
    if(NOT is_table)
      message(FATAL_ERROR "rocload_install: \"${target}\" is not a target of rocload_generate()")
    endif()
    get_property(arg_PLATFORM TARGET "${target}" PROPERTY ROCLOAD_PLATFORM)
    foreach(keyword MANIFEST ROOT FAMILY)
      if(NOT DEFINED arg_${keyword})
        get_property(arg_${keyword} TARGET "${target}" PROPERTY ROCLOAD_${keyword})
      endif()
    endforeach()
  endif()
  foreach(keyword NAMES DESTINATION MANIFEST ROOT)
    if("${arg_${keyword}}" STREQUAL "")
      message(FATAL_ERROR "rocload_install: ${keyword} is required")
    endif()
  endforeach()
  _rocload_claim_destination("${arg_DESTINATION}")

  cmake_path(ABSOLUTE_PATH arg_MANIFEST NORMALIZE)
  set(roots "")
  foreach(root IN LISTS arg_ROOT)
    cmake_path(ABSOLUTE_PATH root NORMALIZE)
    list(APPEND roots "${root}")
  endforeach()
  set(arg_ROOT "${roots}")
  _rocload_find_generator(arg_PROGRAM)
  if(TARGET "${arg_PROGRAM}")
    set(arg_PROGRAM "$<TARGET_FILE:${arg_PROGRAM}>")
  endif()
  set(arg_SCANNED "")
  if(arg_SCAN)
    string(MD5 name "${arg_DESTINATION}")
    set(arg_SCANNED "${CMAKE_CURRENT_BINARY_DIR}/rocload_generated/install-${name}.json")
  endif()

  # In brackets, a value may hold spaces, quotes and backslashes.
  set(code "include([==[${CMAKE_CURRENT_FUNCTION_LIST_FILE}]==])\n  _rocload_run_install(")
  foreach(keyword PROGRAM MANIFEST SCANNED ROOT FAMILY PLATFORM GPUS STRICT NAMES DESTINATION)
    string(APPEND code "\n    [==[${arg_${keyword}}]==]")
  endforeach()
  set(options "")
  if(DEFINED arg_COMPONENT)
    list(APPEND options COMPONENT "${arg_COMPONENT}")
  endif()
  if(arg_EXCLUDE_FROM_ALL)
    list(APPEND options EXCLUDE_FROM_ALL)
  endif()
  install(CODE "${code})" ${options})
endfunction()

# At install time

function(_rocload_run program)
  execute_process(COMMAND "${program}" ${ARGN} RESULT_VARIABLE result)
  if(NOT result EQUAL 0)
    message(FATAL_ERROR "rocload_install: ${program} ${ARGV1} failed: ${result}")
  endif()
endfunction()

function(_rocload_run_install program manifest scanned roots family platform gpus strict names
                              destination)
  # As for install(FILES): DESTDIR goes before the whole path, and takes the place of its drive.
  if(NOT IS_ABSOLUTE "${destination}")
    set(destination "${CMAKE_INSTALL_PREFIX}/${destination}")
    cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  set(out "${destination}")
  if(NOT "$ENV{DESTDIR}" STREQUAL "")
    string(REGEX REPLACE "^[A-Za-z]:" "" out "${out}")
    string(PREPEND out "$ENV{DESTDIR}")
  endif()

  set(flags --platform ${platform})
  if(NOT family STREQUAL "")
    list(APPEND flags --family "${family}")
  endif()
  message(STATUS "Bundling: ${out}")
  if(NOT scanned STREQUAL "")
    _rocload_run("${program}" scan ${roots} --manifest "${manifest}" --drop-missing
                 --out "${scanned}" --force ${flags})
    set(manifest "${scanned}")
  endif()
  if(strict)
    list(APPEND flags --strict)
  endif()
  list(TRANSFORM roots PREPEND --root=)
  list(TRANSFORM gpus PREPEND --gpu=)
  _rocload_run("${program}" bundle ${roots} ${gpus} ${flags} --out "${out}"
               -- "${manifest}" ${names})

  # For install_manifest.txt, from the lines of the bundle's record that are for files.
  file(STRINGS "${out}/.rocload-bundle" files ENCODING UTF-8 REGEX "^[0-9a-f]+-")
  list(TRANSFORM files REPLACE "^[^ ]+ [^ ]+ (.*)" "\\1")
  list(APPEND files .rocload-bundle)
  list(TRANSFORM files PREPEND "${destination}/")
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} ${files} PARENT_SCOPE)
endfunction()
