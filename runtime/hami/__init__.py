"""The programs in the hami.gpu image."""
