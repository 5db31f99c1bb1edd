"""Tasks in the mock apps. `domain` joins the offline author, Generator and Discriminator with the probes."""
