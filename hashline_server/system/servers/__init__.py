"""Language servers as programs: which there are, who may run them, and how to speak to one."""
