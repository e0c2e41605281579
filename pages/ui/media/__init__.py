"""How a bag is drawn: as a picture, or as plain vectors."""
