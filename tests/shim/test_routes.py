"""The dynamic loader's ways to a symbol, from a program in C."""

from tests.shim.harness import GIB, OUT_OF_MEMORY, SUCCESS


def test_every_route_to_the_allocator_is_limited(node, compile_program):
    def outcomes(memory):
        result = node.container(memory).run(compile_program("routes"))
        assert result.returncode == 0, result.stderr
        return {route: int(code) for route, code in map(str.split, result.stdout.splitlines())}

    routes = outcomes(64 * GIB)

    assert len(routes) == 12
    assert routes == dict.fromkeys(routes, SUCCESS)
    assert outcomes(GIB) == dict.fromkeys(routes, OUT_OF_MEMORY)
