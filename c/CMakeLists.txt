# Builds the library with Cargo. Add this folder to a project, or install it for `find_package`.
cmake_minimum_required(VERSION 3.20)

file(STRINGS ../Cargo.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(glrmask VERSION ${version} LANGUAGES C)

set(GLRMASK_CARGO_PROFILE release CACHE STRING "The Cargo profile, whatever the build type")
set(GLRMASK_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
find_program(GLRMASK_CARGO cargo REQUIRED)

string(REGEX REPLACE "^(dev|test)$" debug folder "${GLRMASK_CARGO_PROFILE}")
set(glrmask_INCLUDE_DIR "${PROJECT_SOURCE_DIR}/include")
set(glrmask_LIBRARY_DIR "${GLRMASK_CARGO_TARGET_DIR}/${folder}")
include(cmake/targets.cmake)

# It always runs, since only Cargo knows what is stale.
add_custom_target(glrmask_cargo ALL
    COMMAND "${GLRMASK_CARGO}" build --locked --package glrmask-c
        --profile "${GLRMASK_CARGO_PROFILE}" --target-dir "${GLRMASK_CARGO_TARGET_DIR}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    BYPRODUCTS ${glrmask_FILES}
    USES_TERMINAL VERBATIM)
foreach(target glrmask::static glrmask::shared)
    set_target_properties(${target} PROPERTIES IMPORTED_GLOBAL TRUE)
    add_dependencies(${target} glrmask_cargo)
endforeach()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/glrmask")
configure_package_config_file(cmake/config.cmake.in glrmask-config.cmake
    INSTALL_DESTINATION "${package}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(glrmask-config-version.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES ${glrmask_FILES} TYPE LIB)
install(
    FILES
        cmake/targets.cmake
        "${PROJECT_BINARY_DIR}/glrmask-config.cmake"
        "${PROJECT_BINARY_DIR}/glrmask-config-version.cmake"
    DESTINATION "${package}")
