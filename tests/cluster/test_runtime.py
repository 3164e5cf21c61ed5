from tests.support import lab


def test_a_failed_restart_puts_the_file_back_and_spares_the_other_nodes(installed):
    lab.molecule("runtime_rollback")
