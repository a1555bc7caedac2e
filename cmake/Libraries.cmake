# Every library from outside: how to find it, its least version, and its package on Debian and
# Ubuntu, and on Fedora and RHEL. A folder takes one with dwell_use().
#
# The version is pkg-config's. Where a library has no module, HOLDING is what its header has had
# since that version. A library with a FOR is optional. One with SONAMES is not linked, but loaded on
# first use, by the name in generated/sonames.h.
function(dwell_library name header)
  cmake_parse_arguments(PARSE_ARGV 2 ITS "" "MODULE;VERSION;HOLDING;FOR" "SONAMES;PACKAGES")
  find_path(${name}_INCLUDE ${header} PATH_SUFFIXES libiberty)
  if(ITS_SONAMES)
    find_library(${name}_LIBRARY NAMES ${ITS_SONAMES})
  else()
    find_library(${name}_LIBRARY ${name})
  endif()

  set(trouble "")
  if(NOT ${name}_INCLUDE OR NOT ${name}_LIBRARY)
    set(trouble "is missing")
  elseif(ITS_HOLDING)
    file(STRINGS ${${name}_INCLUDE}/${header} lines REGEX ${ITS_HOLDING})
    if(NOT lines)
      set(trouble "is older than ${ITS_VERSION}")
    endif()
  elseif(ITS_MODULE)
    execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --modversion ${ITS_MODULE} ERROR_QUIET
                    OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(version AND version VERSION_LESS ITS_VERSION)
      set(trouble "is ${version}, older than ${ITS_VERSION}")
    endif()
  endif()

  set(soname NULL)
  if(trouble)
    dwell_lacks("lib${name} ${trouble}" "${ITS_FOR}" ${ITS_PACKAGES})
    # The next run is to find what has been installed meanwhile.
    unset(${name}_INCLUDE CACHE)
    unset(${name}_LIBRARY CACHE)
  else()
    add_library(outside::${name} INTERFACE IMPORTED GLOBAL)
    target_include_directories(outside::${name} INTERFACE ${${name}_INCLUDE})
    if(ITS_SONAMES)
      cmake_path(GET ${name}_LIBRARY FILENAME file)
      set(soname \"${file}\")
      set_property(GLOBAL APPEND PROPERTY dwell_lazy_libraries ${${name}_LIBRARY})
    else()
      target_link_libraries(outside::${name} INTERFACE ${${name}_LIBRARY})
    endif()
  endif()
  if(ITS_SONAMES)
    string(TOUPPER ${name} upper)
    set_property(GLOBAL APPEND_STRING PROPERTY dwell_sonames "#define SONAME_${upper} ${soname}\n")
  endif()
endfunction()

# Without a feature, which is all that it costs, the lack ends the build.
function(dwell_lacks trouble feature debian fedora)
  set(remedy "Install ${debian} on Debian and Ubuntu, or ${fedora} on Fedora and RHEL.")
  if(feature)
    message(NOTICE "Building without ${feature}: ${trouble}. ${remedy}")
  else()
    set_property(GLOBAL APPEND_STRING PROPERTY dwell_lacking "  ${trouble}. ${remedy}\n")
  endif()
endfunction()

if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
  dwell_lacks("GCC is ${CMAKE_C_COMPILER_VERSION}, older than 11" "" gcc-11 gcc-toolset-11)
elseif(CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_C_COMPILER_VERSION VERSION_LESS 14)
  dwell_lacks("Clang is ${CMAKE_C_COMPILER_VERSION}, older than 14" "" clang-14 clang)
endif()
find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
  dwell_lacks("pkg-config is missing" "" pkg-config pkgconf-pkg-config)
endif()
find_program(PROTOC_C protoc-c)
if(NOT PROTOC_C)
  dwell_lacks("protoc-c is missing" "" protobuf-c-compiler protobuf-c-compiler)
endif()
check_c_source_compiles("#include <linux/perf_event.h>
                         int main(void) { return (struct perf_event_attr){0}.inherit_thread; }"
                        DWELL_HAS_KERNEL_HEADERS)
if(NOT DWELL_HAS_KERNEL_HEADERS)
  dwell_lacks("The kernel's headers are older than 5.13" "" linux-libc-dev kernel-headers)
  unset(DWELL_HAS_KERNEL_HEADERS CACHE)
endif()

dwell_library(elf libelf.h MODULE libelf VERSION 0.183 PACKAGES libelf-dev elfutils-libelf-devel)
dwell_library(dw elfutils/libdw.h MODULE libdw VERSION 0.183 PACKAGES libdw-dev elfutils-devel)
dwell_library(iberty demangle.h HOLDING rust_demangle_callback VERSION "binutils 2.34"
              PACKAGES libiberty-dev binutils-devel)
dwell_library(z zlib.h MODULE zlib VERSION 1.2.11 PACKAGES zlib1g-dev zlib-devel)
dwell_library(zstd zstd.h MODULE libzstd VERSION 1.4 PACKAGES libzstd-dev libzstd-devel)
dwell_library(lzma lzma.h MODULE liblzma VERSION 5.2 PACKAGES liblzma-dev xz-devel)
dwell_library(deflate libdeflate.h HOLDING libdeflate_crc32 VERSION 1.0
              PACKAGES libdeflate-dev libdeflate-devel)
dwell_library(jansson jansson.h MODULE jansson VERSION 2.13 PACKAGES libjansson-dev jansson-devel)
dwell_library(protobuf-c protobuf-c/protobuf-c.h MODULE libprotobuf-c VERSION 1.3
              PACKAGES libprotobuf-c-dev protobuf-c-devel)

dwell_library(Zydis Zydis/Decoder.h HOLDING ZydisDecoderDecodeFull VERSION 4
              PACKAGES libzydis-dev zydis-devel
              FOR "x86 assembly, loops, counting by patching and the machine's causes")
# Its structures differ between major versions, so the library must be the header's.
execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --modversion capstone ERROR_QUIET
                OUTPUT_VARIABLE capstone_version)
string(REGEX MATCH "^[45]" capstone_major "${capstone_version}")
dwell_library(capstone capstone/capstone.h SONAMES libcapstone.so.${capstone_major}
              PACKAGES libcapstone-dev capstone-devel FOR "AArch64 assembly and loops")
dwell_library(curl curl/curl.h MODULE libcurl VERSION 7.61 SONAMES libcurl.so.4
              PACKAGES libcurl4-openssl-dev libcurl-devel FOR "`dwell push`")
dwell_library(debuginfod elfutils/debuginfod.h HOLDING debuginfod_get_url VERSION 0.179
              SONAMES libdebuginfod.so.1 PACKAGES libdebuginfod-dev elfutils-debuginfod-client-devel
              FOR "debug files from servers")
dwell_library(edit histedit.h SONAMES libedit.so.2 libedit.so.0 PACKAGES libedit-dev libedit-devel
              FOR "the prompt of `dwell shell`")
dwell_library(ncursesw curses.h SONAMES libncursesw.so.6 PACKAGES libncurses-dev ncurses-devel
              FOR "the full screen of `dwell top`")
dwell_library(pfm perfmon/pfmlib.h SONAMES libpfm.so.4 PACKAGES libpfm4-dev libpfm-devel
              FOR "the processor makers' event names")
dwell_library(sqlite3 sqlite3.h MODULE sqlite3 VERSION 3.36 SONAMES libsqlite3.so.0
              PACKAGES libsqlite3-dev sqlite-devel FOR "`export --format sqlite`")

get_property(lacking GLOBAL PROPERTY dwell_lacking)
if(lacking)
  message(FATAL_ERROR "dwell cannot be built:\n${lacking}")
endif()
get_property(sonames GLOBAL PROPERTY dwell_sonames)
file(CONFIGURE OUTPUT generated/sonames.h
     CONTENT "/* NULL where dwell is built without the library. */\n${sonames}")
