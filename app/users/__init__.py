"""The method of Pickett, Aha and Trafton (2013): tell users apart, model them, test assistants."""
