"""The bundled assistants besides the expert, and the choice of which advice to show."""
