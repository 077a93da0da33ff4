const patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-a\n+b\n*** End Patch";
await tools.apply_patch(patch);
text((await tools.exec_command({cmd: `ls ${dir}`, "workdir": '/repo'})).output); // tools.write_stdin({chars: ""})
