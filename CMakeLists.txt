cmake_minimum_required(VERSION 3.22)
project(dwell VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Profiler that says where the time goes, why, and how sure that is")

option(DWELL_TESTS "Build the tests" OFF)
option(DWELL_WERROR "Make warnings errors" ${DWELL_TESTS})
option(DWELL_SANITIZE "Build the program and its tests with ASan and UBSan" OFF)
option(DWELL_FUZZ "Build the fuzzers, which needs clang" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(CheckCSourceCompiles)
include(CheckSymbolExists)
include(GNUInstallDirs)
find_package(Threads REQUIRED)
include(cmake/Libraries.cmake)
include(cmake/Folders.cmake)
include(cmake/Registry.cmake)

if(DWELL_WERROR)
  set(werror -Werror)
endif()
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat-security ${werror})
# Unlike GCC, Clang 14 warns of a table's row that leaves its last fields out, and of a variable
# that only its cleanup uses.
if(CMAKE_C_COMPILER_ID STREQUAL Clang)
  add_compile_options(-Wno-missing-field-initializers -Wno-unused-variable)
endif()

include(src/folders.cmake)

add_executable(dwell src/main.c)
target_link_libraries(dwell PRIVATE dwell_cli)
install(TARGETS dwell)

enable_testing()

# Each file adds one thing that is built beside the program, such as the agent or the package.
file(GLOB parts CONFIGURE_DEPENDS cmake/parts/*.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()

if(DWELL_TESTS)
  add_subdirectory(tests)
endif()
