find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(gumbo REQUIRED IMPORTED_TARGET gumbo)
pkg_check_modules(cbc REQUIRED IMPORTED_TARGET cbc)
find_package(SQLite3 REQUIRED)
find_library(STEMMER stemmer REQUIRED DOC "Snowball's libstemmer")
find_package(Boost 1.81 REQUIRED CONFIG)
find_file(MARKED_JS marked.min.js REQUIRED PATH_SUFFIXES share/javascript/marked
          DOC "marked, the chat page's Markdown library")

# The rest is optional. This is for a library that has no package file of its own.
function(find_plain_library name header library)
  find_path(${name}_INCLUDES ${header} PATH_SUFFIXES include xrt HINTS ${ARGN})
  find_library(${name}_LIBRARY ${library} PATH_SUFFIXES lib lib64 HINTS ${ARGN})
  if(${name}_INCLUDES AND ${name}_LIBRARY)
    add_library(${name} UNKNOWN IMPORTED)
    set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                                             INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDES})
    set(${name}_FOUND ON PARENT_SCOPE)
  endif()
endfunction()

pkg_check_modules(ompi QUIET IMPORTED_TARGET ompi-c)

# For a real FPGA board.
pkg_check_modules(uuid QUIET IMPORTED_TARGET uuid)
if(uuid_FOUND)
  find_plain_library(XRT experimental/xrt_ip.h xrt_coreutil ENV XILINX_XRT)
endif()
