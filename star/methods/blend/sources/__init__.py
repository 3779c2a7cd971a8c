"""Each source proposes candidate tags, describes them with numbers, and gives reasons."""
