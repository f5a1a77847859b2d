# Run at install time, with BINDIR, TEMPLATE and FOLDER set: writes the unit for one org, and the template for several.
function(write_unit file NAME SETTINGS DESCRIPTION)
  # cp makes the file anew, so root follows no link that the service has left in its folder.
  set(COPY_SETTINGS "+/bin/sh -c 'umask 222 && exec cp -T --remove-destination --no-preserve=mode \"$$@\"' -")
  string(APPEND COPY_SETTINGS " /etc/sfmirror/${SETTINGS}.ini %t/${NAME}/sfmirror.ini")
  configure_file("${TEMPLATE}" "${FOLDER}/${file}" @ONLY)
endfunction()

write_unit(sfmirror.service sfmirror sfmirror "Mirror of a Salesforce org")
write_unit(sfmirror@.service sfmirror-%i %i "Mirror of the Salesforce org %i")
