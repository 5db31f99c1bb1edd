"""Tasks in the terminal. `domain` joins the offline author, Generator and Discriminator with the probes."""
