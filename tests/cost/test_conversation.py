from build import agent, analysed, mark, model, run, tool, wrapper

SYSTEM, ASKED = {"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}
ANSWERED, AGAIN = {"role": "assistant", "content": "Because."}, {"role": "user", "content": "Sure?"}


def said(*steps):
    conversation = analysed(run(*steps)).conversation
    return [(each.role, each.text) for step in conversation.steps for each in conversation.messages(step)]


def test_spans_that_repeat_the_conversation_say_each_thing_once():
    first = model(messages=[SYSTEM, ASKED], result="Because.")
    second = model(messages=[SYSTEM, ASKED, ANSWERED, AGAIN], result="Yes.")
    assert [text for _, text in said(first, second)] == ["Be brief.", "Why?", "Because.", "Sure?", "Yes."]


def test_a_prompt_shows_on_its_turn_alone():
    turn, _ = mark("turn", messages=[ASKED])
    assert said((turn, [model(messages=[ASKED], result="Because.")])) == [("user", "Why?"), ("assistant", "Because.")]


def test_subagents_nest_and_the_answer_is_the_main_agents():
    steps = wrapper(model(result="Mine.")), tool("Task", {}, "ok", agent(model(result="Theirs.")))
    conversation = analysed(run(*steps)).conversation
    assert [(each.kind, each.depth) for each in conversation.steps] == [
        ("reply", 0),
        ("call", 0),
        ("agent", 1),
        ("reply", 1),
    ]
    assert conversation.answer().text == "Mine."


def test_a_run_without_content_says_so():
    assert not analysed(run(model(), tool("a", {}, "ok"))).conversation.recorded
