"""The Pub/Sub API's protobuf messages, built at import so that nothing has to be generated."""

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

PACKAGE = "eventbus.v1"
LATEST, EARLIEST, CUSTOM = range(3)

# Fields are numbered from 1 in this order. An enum is an int32 on the wire.
MESSAGES = {
    "EventHeader": ["string key", "bytes value"],
    "ProducerEvent": ["string id", "string schema_id", "bytes payload", "repeated EventHeader headers"],
    "ConsumerEvent": ["ProducerEvent event", "bytes replay_id"],
    "FetchRequest": ["string topic_name", "int32 replay_preset", "bytes replay_id", "int32 num_requested",
                     "string auth_refresh"],
    "FetchResponse": ["repeated ConsumerEvent events", "bytes latest_replay_id", "string rpc_id",
                      "int32 pending_num_requested"],
    "SchemaRequest": ["string schema_id"],
    "SchemaInfo": ["string schema_json", "string schema_id", "string rpc_id"],
    "TopicRequest": ["string topic_name"],
    "TopicInfo": ["string topic_name", "string tenant_guid", "bool can_publish", "bool can_subscribe",
                  "string schema_id", "string rpc_id"],
}


def _build():
    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="pubsub_api.proto", package=PACKAGE, syntax="proto3")
    for message_name, declarations in MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for number, declaration in enumerate(declarations, start=1):
            *repeated, kind, name = declaration.split()
            field = message.field.add(name=name, number=number,
                                      label=kinds.LABEL_REPEATED if repeated else kinds.LABEL_OPTIONAL)
            if kind in MESSAGES:
                field.type, field.type_name = kinds.TYPE_MESSAGE, f".{PACKAGE}.{kind}"
            else:
                field.type = getattr(kinds, "TYPE_" + kind.upper())
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    factory = message_factory.MessageFactory(pool)
    return {name: factory.GetPrototype(pool.FindMessageTypeByName(f"{PACKAGE}.{name}")) for name in MESSAGES}


_classes = _build()
FetchRequest = _classes["FetchRequest"]
FetchResponse = _classes["FetchResponse"]
SchemaRequest = _classes["SchemaRequest"]
SchemaInfo = _classes["SchemaInfo"]
TopicRequest = _classes["TopicRequest"]
TopicInfo = _classes["TopicInfo"]
