# Writes OUTPUT, a string with VERSION and the commit of the tree at ROOT, unless it already has that.
# `git archive` puts the commit in place of this pattern.
set(commit "$Format:%h$")
if(commit MATCHES "Format")
  set(commit unknown)
  if(EXISTS ${ROOT}/.git)
    execute_process(COMMAND git -C ${ROOT} describe --always --dirty=-modified --exclude=*
                    OUTPUT_VARIABLE described OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  if(described)
    set(commit ${described})
  endif()
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "\"${VERSION} (commit ${commit})\"\n")
