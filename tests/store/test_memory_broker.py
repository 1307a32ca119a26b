"""The transport overrides and calls names that kombu does not document. These tests pin them."""

from kombu import Connection
from kombu.asynchronous import Hub

from narxis.store.memory_broker import Transport


def test_a_message_wakes_the_event_loop_and_is_delivered_with_no_polling():
    received, hub = [], Hub()
    with Connection(transport=Transport) as connection:
        queue = connection.SimpleQueue("pinned", no_ack=True)
        queue.consumer.callbacks = [lambda body, _: received.append(body)]
        queue.consumer.consume()
        connection.register_with_event_loop(hub)
        assert not queue.channel.can_deliver()
        queue.put("ring")
        assert queue.channel.can_deliver()
        [(descriptor, _)] = hub.poller.poll(1)
        deliver, arguments = hub.readers[descriptor]
        deliver(*arguments)
    hub.close()
    assert received == ["ring"]
