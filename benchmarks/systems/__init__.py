"""hashline, through each of its interfaces, and its peers, behind one `System`."""
