"""What a person or an agent does from a checkout. It reaches harnessweb only through the API."""
