# Defines glrmask::static and glrmask::shared from glrmask_INCLUDE_DIR and glrmask_LIBRARY_DIR, and
# lists their files in glrmask_FILES.

set(glrmask_STATIC
    "${glrmask_LIBRARY_DIR}/${CMAKE_STATIC_LIBRARY_PREFIX}glrmask_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(glrmask_SHARED
    "${glrmask_LIBRARY_DIR}/${CMAKE_SHARED_LIBRARY_PREFIX}glrmask_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(glrmask_FILES "${glrmask_STATIC}" "${glrmask_SHARED}")

add_library(glrmask::static STATIC IMPORTED)
add_library(glrmask::shared SHARED IMPORTED)
set_target_properties(glrmask::static PROPERTIES IMPORTED_LOCATION "${glrmask_STATIC}")
set_target_properties(glrmask::shared PROPERTIES IMPORTED_LOCATION "${glrmask_SHARED}")
target_include_directories(glrmask::static INTERFACE "${glrmask_INCLUDE_DIR}")
target_include_directories(glrmask::shared INTERFACE "${glrmask_INCLUDE_DIR}")

# The static library also needs what Rust's standard library does.
if(WIN32)
    target_link_libraries(glrmask::static INTERFACE dbghelp ntdll userenv ws2_32)
    set_target_properties(glrmask::shared PROPERTIES IMPORTED_IMPLIB "${glrmask_SHARED}.lib")
    list(APPEND glrmask_FILES "${glrmask_SHARED}.lib")
else()
    target_link_libraries(glrmask::static INTERFACE ${CMAKE_DL_LIBS} m pthread)
endif()
