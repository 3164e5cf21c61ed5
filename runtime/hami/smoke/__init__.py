"""The program that the smoke Job runs. It needs only the standard library and a driver."""
