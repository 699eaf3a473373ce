"""What only x86 CPUs compile. Each file is included where its plain counterpart stands."""
