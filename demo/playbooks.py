"""What the demo reads from playbook folders. Judging a playbook is left to `signoff serve`."""

from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from demo.errors import DemoError

Model = TypeVar("Model", bound=BaseModel)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Service(_Strict):
    """A script in the playbook's demo folder, or a sample that comes with the demo."""

    run: str | None = None
    sample: Literal["shop"] | None = None
    url_env: str
    token_env: str
    database_env: str | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.run) == bool(self.sample):
            raise ValueError("Give exactly one of run and sample.")
        return self


class CaseSeed(_Strict):
    """A request to Signoff's API."""

    key: str
    requester: str
    input: dict[str, Any]


class ServiceSeed(_Strict):
    """A call to the service. The key is sent as Idempotency-Key."""

    key: str
    post: str
    body: dict[str, Any]
    opens_case: bool = True


class DemoFile(_Strict):
    service: Service | None = None
    seeds: list[CaseSeed | ServiceSeed] = []


def find_playbooks(paths: list[Path]) -> list[Path]:
    """Each path is a playbook or a folder of them. A later name replaces an earlier one."""
    by_name = {}
    for path in (path.resolve() for path in paths):
        files = list(path.glob("playbook.yml")) or sorted(path.glob("*/playbook.yml"))
        if not files:
            raise DemoError(f"There is no playbook.yml in {path}, or in any folder directly inside it.")
        by_name.update({file.parent.name: file.parent for file in files})
    return list(by_name.values())


def read_demo(folder: Path) -> DemoFile:
    path = folder / "demo/demo.yml"
    demo = read_yaml(path, DemoFile) if path.exists() else DemoFile()
    if not demo.service and any(isinstance(seed, ServiceSeed) for seed in demo.seeds):
        raise DemoError(f"{path}: a seed with `post` needs a `service`.")
    return demo


def read_yaml(path: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate(YAML(typ="safe", pure=True).load(path))
    except (OSError, YAMLError) as error:
        raise DemoError(f"{path}: {error}") from None
    except ValidationError as invalid:
        problems = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in invalid.errors()]
        raise DemoError(f"{path}: {'; '.join(problems)}") from None
