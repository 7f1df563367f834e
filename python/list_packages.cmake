# Notes which of this system's packages has each library that `program` needs. A wheel suits only
# systems with the same libraries, so the names hold wherever it runs.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR libraries
     CONFLICTING_DEPENDENCIES_PREFIX conflicting)
set(packages "{}")
foreach(library IN LISTS libraries)
  file(REAL_PATH ${library} file)
  # Debian 12 lists some files under /lib that lie under /usr/lib.
  string(REGEX REPLACE "^/usr" "*" pattern ${file})
  execute_process(COMMAND dpkg-query --search ${pattern} OUTPUT_VARIABLE owner ERROR_QUIET)
  cmake_path(GET library FILENAME name)
  if(owner MATCHES "^([^: ]+):")
    string(JSON packages SET ${packages} ${name} "\"${CMAKE_MATCH_1}\"")
  endif()
endforeach()
file(WRITE $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/packages.json ${packages})
