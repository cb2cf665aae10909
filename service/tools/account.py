from service.notebook.notebook import Notebook
from service.text.dates import iso
from service.tools.arguments import Arguments
from service.tools.tool import Reply, Tool


async def run(notebook: Notebook, _: Arguments) -> Reply:
    version, size_limit = await notebook.reads.instance()
    now, access = notebook.now(), notebook.access
    reply: dict[str, object] = {
        "user": notebook.user,
        "memosVersion": version,
        "sizeLimit": size_limit,
        "timezone": str(notebook.zone),
        "now": iso(int(now.timestamp()), notebook.zone),
        "weekday": f"{now:%A}",
        "views": [view.title for view in await notebook.reads.views()],
    }
    return reply | {
        name: value for name, value in (("readOnly", access.read_only), ("tagScope", access.scope)) if value
    }


TOOL = Tool(
    name="account",
    title="About the account",
    description="The user's name, time zone, current time and saved views, and Memos' version and size limit in bytes.",
    arguments=Arguments,
    run=run,
    read_only=True,
    destructive=False,
    idempotent=True,
)
