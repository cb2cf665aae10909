"""Arguments of tools and prompts: one typed class gives both the schema and the checks."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import ErrorDetails, core_schema

from service.errors import GatewayError, quoted

_MAX_PROBLEMS = 5


class _FlatSchema(GenerateJsonSchema):
    """One plain type for each property: clients mishandle unions and null defaults, and titles only cost tokens."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def _is_given(value: object) -> bool:
    if isinstance(value, str):
        return bool(value) and not value.isspace()
    return value is not None and value != []


class Arguments(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True, frozen=True, defer_build=True)
    may_be_blank: ClassVar[tuple[str, ...]] = ()
    """Arguments for which an empty string says something."""

    @classmethod
    def flat_schema(cls) -> dict[str, Any]:
        schema = cls.model_json_schema(schema_generator=_FlatSchema)
        del schema["title"]
        return schema

    @classmethod
    def read(cls, given: Mapping[str, object] | None) -> Self:
        """Models fill unused arguments with null, "" or [], so those count as not given."""
        if not given or not cls.model_fields:  # some clients invent an argument for a tool that has none
            given = {}
        try:
            return cls.model_validate(
                {name: value for name, value in given.items() if _is_given(value) or name in cls.may_be_blank},
                extra="forbid",
            )
        except ValidationError as invalid:
            problems = dict.fromkeys(map(cls._explain, invalid.errors(include_url=False)[:_MAX_PROBLEMS]))
            raise GatewayError("invalid", " ".join(problems)) from None

    @classmethod
    def _explain(cls, error: ErrorDetails) -> str:
        name = str(error["loc"][0])
        if error["type"] == "extra_forbidden":
            known = ", ".join(str(field.alias) for field in cls.model_fields.values())
            return f"There is no argument {quoted(name)}; use {known}."
        if error["type"] == "missing":
            return f"{name} is required, and must not be empty."
        return f"{name}: {error['msg'].removeprefix('Value error, ').replace('Input should', 'must').rstrip('.')}."
