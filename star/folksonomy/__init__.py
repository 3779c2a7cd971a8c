"""Users × resources × tags as sparse counts: a memory-mapped snapshot plus the changes since."""
