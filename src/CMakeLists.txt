# One library a folder. USES names the folders that it may include; tests/test_layers.py reads it.
function(sluice_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(TRANSFORM arg_USES PREPEND sluice_)
  add_library(sluice_${folder} STATIC ${sources})
  target_include_directories(sluice_${folder} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(sluice_${folder} PUBLIC ${arg_USES} ${arg_LINKS})
endfunction()

sluice_library(base LINKS fmt::fmt Threads::Threads PkgConfig::utf8proc)

sluice_library(tensor USES base)

sluice_library(formats USES tensor LINKS nlohmann_json::nlohmann_json CURL::libcurl OpenSSL::Crypto)

sluice_library(text USES formats LINKS PkgConfig::pcre2)
