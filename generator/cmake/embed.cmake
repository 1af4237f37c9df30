# Writes OUTPUT, a C file that holds FILES under their paths from TOP. They are byte arrays, because
# compilers limit the length of a string literal.

set(arrays "")
set(rows "")
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name "${TOP}" "${path}")
  string(MAKE_C_IDENTIFIER "file_${name}" array)
  file(READ "${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(REPLACE "0x0d,0x0a," "0x0a," bytes "${bytes}") # a checkout may have CRLF
  string(REPLACE "0x0a," "0x0a,\n" bytes "${bytes}")
  string(APPEND arrays "static const unsigned char ${array}[] = {\n${bytes}0};\n\n")
  string(APPEND rows "    {\"${name}\", ${array}},\n")
endforeach()

file(WRITE "${OUTPUT}" "#include \"embedded.h\"\n\n${arrays}"
     "const struct embedded_file embedded_files[] = {\n${rows}    {0, 0}};\n")
