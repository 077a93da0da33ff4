"""A command step."""

import os
import stat
from tempfile import TemporaryDirectory

from awi_engine.awp.decide.reach import reach_of
from awi_engine.awp.manifest.model import Step
from awi_engine.awp.manifest.vocabulary import SHELL
from awi_engine.awp.run.failures import StepFailure
from awi_engine.awp.run.gate import Answer, Call, Gate, Unapproved
from awi_engine.awp.run.ledger import Ledger
from awi_engine.awp.run.sandbox import Sandbox

MAX_OUTPUT = 256 * 2**10  # bytes in one output of any step
CONSUMER = "command"  # in a secret's scope


async def run_command(gate: Gate, sandbox: Sandbox, step: Step, ledger: Ledger) -> dict[str, str]:
    """Returns its outputs."""
    variables = {name: gate.rendered(text) for name, text in step.env.items()}
    reach = reach_of(gate.setting.workflow.permissions_of(None))
    call = Call(SHELL, {"command": step.command} | ({"env": variables} if variables else {}))
    with TemporaryDirectory(prefix="awi-outputs-", ignore_cleanup_errors=True) as folder:

        async def perform() -> Answer:
            given = variables | gate.vault.given_to(CONSUMER, None)
            ran = await sandbox.run(step.command, reach, given, step.working_dir, folder)
            return Answer(ran.output, ran.exit_code != 0, ran.exit_code)

        held = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)  # whatever the command does to its name
        try:
            answer = await gate.act(step, ledger, call, perform)
            if answer.failed:
                hint = "" if gate.log.full else "; its output is logged only under audit.payload: full"
                raise StepFailure("commandFailed", f"the command exited with {answer.exit_code}{hint}")
            return {output.name: _read(held, output.name) for output in step.outputs}
        except Unapproved as refusal:
            raise refusal.halt() from None
        finally:
            os.close(held)


def _read(folder: int, name: str) -> str:
    try:
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    except FileNotFoundError:
        raise StepFailure("missingOutput", f"the command did not write $AWP_OUTPUTS/{name}") from None
    except OSError:
        raise StepFailure("invalidOutput", f"output {name} is not a plain file that can be read") from None
    try:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise StepFailure("invalidOutput", f"output {name} is not a plain file that can be read")
        data = os.read(descriptor, MAX_OUTPUT + 2).removesuffix(b"\n")
    finally:
        os.close(descriptor)
    if len(data) > MAX_OUTPUT:
        raise StepFailure("invalidOutput", f"output {name} is over the limit of {MAX_OUTPUT // 2**10} KiB")
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise StepFailure("invalidOutput", f"output {name} is not in UTF-8") from None
