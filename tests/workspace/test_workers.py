import asyncio
import time

from hashline_server.workspace.workers import TURN_SECONDS, paced


def order_of_events(items):
    """Goes through items that each outlast a turn, while another call waits for the loop."""
    events = []

    async def go_through():
        asyncio.get_running_loop().call_soon(events.append, "other call")
        async for item in paced(items):
            time.sleep(2 * TURN_SECONDS)
            events.append(item)
        events.append("done")

    asyncio.run(go_through())
    return events


def test_a_long_loop_lets_another_call_in():
    assert order_of_events(["a", "b", "c"]) == ["a", "other call", "b", "c", "done"]


def test_a_call_on_one_file_keeps_the_loop():
    assert order_of_events(["a"]) == ["a", "done", "other call"]
