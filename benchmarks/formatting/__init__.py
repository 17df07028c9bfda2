"""Whether agents keep their work through a formatter: in the review, in blame, in `undo --by` and `stage --by`."""
