# Writes OUTPUT, a C file that holds the files that the file LIST names by their paths from TOP.
# They are byte arrays, because compilers limit the length of a string literal.

file(READ "${LIST}" names)
string(STRIP "${names}" names)
set(arrays "")
set(rows "")
foreach(name IN LISTS names)
  string(MAKE_C_IDENTIFIER "file_${name}" array)
  file(READ "${TOP}/${name}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(REPLACE "0x0d,0x0a," "0x0a," bytes "${bytes}") # a checkout may have CRLF
  string(REPLACE "0x0a," "0x0a,\n" bytes "${bytes}")
  string(APPEND arrays "static const unsigned char ${array}[] = {\n${bytes}0};\n\n")
  string(APPEND rows "    {\"${name}\", ${array}},\n")
endforeach()

file(WRITE "${OUTPUT}" "#include \"files.h\"\n\n${arrays}"
     "const struct embedded_file embedded_files[] = {\n${rows}    {0, 0}};\n")
