/* Puts the console's files into the program, each as a C string. */
.macro asset name, file
  .global \name
\name:
  .incbin "\file"
  .byte 0
.endm

.section .rodata
asset volley_console_page, "index.html"
asset volley_console_script, "main.js"
asset volley_console_style, "main.css"
asset volley_console_icon, "icon.svg"

.section .note.GNU-stack, "", %progbits
