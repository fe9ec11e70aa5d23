pirlift_library(pirlift_executor FOLDERS executor LINK pirlift_ir Threads::Threads)
