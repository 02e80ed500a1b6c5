"""The API's methods, read from the generated descriptors. Every method has a request type of its own."""

import importlib
import pkgutil
from dataclasses import dataclass

from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message import Message

from wordvane import v1


@dataclass(frozen=True)
class Method:
    service: str  # such as "wordvane.v1.ModelService"
    name: str
    request: type[Message]
    response: type[Message]
    uploads: bool  # its requests are a stream
    streams: bool  # its replies are a stream
    repeatable: bool  # it changes nothing, so a failed call may be sent again

    @property
    def path(self) -> str:
        return f"/{self.service}/{self.name}"


def _method(descriptor: MethodDescriptor) -> Method:
    return Method(
        descriptor.containing_service.full_name,
        descriptor.name,
        message_factory.GetMessageClass(descriptor.input_type),
        message_factory.GetMessageClass(descriptor.output_type),
        descriptor.client_streaming,
        descriptor.server_streaming,
        descriptor.GetOptions().idempotency_level == MethodOptions.NO_SIDE_EFFECTS,
    )


SERVICES: list[ServiceDescriptor] = [
    service
    for module in pkgutil.iter_modules(v1.__path__)
    if module.name.endswith("_service_pb2")
    for service in importlib.import_module(f"{v1.__name__}.{module.name}").DESCRIPTOR.services_by_name.values()
]
METHODS = {method.request: method for service in SERVICES for method in map(_method, service.methods)}
