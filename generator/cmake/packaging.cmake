# Install rules, the CMake package, and CPack's .tar.gz and .deb.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(manifest_dir "${CMAKE_INSTALL_DATADIR}/rocload/manifests")
set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/rocload")

configure_package_config_file(generator/cmake/rocloadConfig.cmake.in rocloadConfig.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_BINDIR manifest_dir
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
# What a project links is generated as source, so a 64-bit package serves a 32-bit build.
write_basic_package_version_file(rocloadConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(TARGETS rocload)
install(FILES "${PROJECT_BINARY_DIR}/rocloadConfig.cmake"
              "${PROJECT_BINARY_DIR}/rocloadConfigVersion.cmake"
              generator/cmake/rocloadGenerate.cmake
              generator/cmake/rocloadInstall.cmake
        DESTINATION "${package_dir}")
install(DIRECTORY manifests/ DESTINATION "${manifest_dir}")
install(FILES docs/rocload.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN "*.md" PATTERN "*.svg")

if(WIN32)
  set(CPACK_GENERATOR ZIP)
else()
  set(CPACK_GENERATOR TGZ DEB)
endif()
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The rocload authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Reads a manifest of shared libraries, derives their graph from the ELF and PE\nfiles, and writes a table and a small runtime that load them and explain failures.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
