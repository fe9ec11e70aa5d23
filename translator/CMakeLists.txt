pirlift_library(pirlift_translator FOLDERS legacy pir weights LINK pirlift_ir)
