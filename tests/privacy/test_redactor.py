import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import MASK, Redactor

BODY = "FAKE00000000aB3aB3aB3aB3aB3aB3aB3"
SECRETS, STRICT = Redactor("secrets"), Redactor("strict")


@pytest.mark.parametrize(
    "text",
    [
        "rejected key «sk-ant-api03-#».",
        "«ghp_#» and «AKIAFAKE000000000000»",
        "line\\n«sk-#»",
        "curl -H 'Authorization: Bearer «#»' https://example.com",
        "curl -u app:«hunter2» https://example.com",
        "postgres://app:«p4ss»@db.example.com/main",
        "https://example.com/?api_key=«#»&page=2",
        "export DB_PASSWORD=«hunter2»\nmake",
        'client(token="«two words»", retries=3)',
        '{\\"password\\": \\"«hunter2»\\", \\"user\\": \\"app\\"}',
        "deploy --password «hunter» --force",
        "my password is «hunter22»",
        "mysql -u root -p«hunter2» shop",
        "Cookie: «session=abc; theme=dark»\nHost: example.com",
        "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl» expired",
        "-----BEGIN RSA PRIVATE KEY-----«\nMIIE\nabc\n»-----END RSA PRIVATE KEY-----\nnext\n",
        "İİİ password=«hunter2» İ",
        # Headers and URLs
        'curl -H "Authorization: Bot «#»" x',
        'Authorization: OAuth «oauth_token="a", oauth_signature="b"»\nHost: x',
        'curl -H "PRIVATE-TOKEN: «plainword»" -H "X-Auth-Key: «#»"',
        'headers.set("Authorization", "Basic «YTpi»")',
        "psql postgres://app:«ab/cd?e»@db/x redis://:«p@ss»@cache:6379/0",
        "git clone https://«#»@example.com/a.git",
        'sql.Open("mysql", "app:«hunter»@tcp(db)/x")',
        "jdbc:sqlserver://db;user=sa;Password=«hunter»;encrypt=true",
        "https://x.example/a?sv=1&sig=«abc%2Fdefgh»&key=«abcdefghij»",
        "//registry.example/:_authToken=«plainword»",
        # Commands
        "curl -su admin:«hunter» x; curl -X POST \\\n  --user 'a:«b c»' x",
        'curl --cookie "«session=abc»" x',
        "redis-cli -h db -a «hunter» ping && sqlcmd -S db -P '«hun ter»'",
        "echo «hunter» | docker login -u me --password-stdin",
        "printf '%s' \"«hunter»\" | sudo -S ls; gh auth login --with-token <<< «hunter»",
        "az login -u me -p «hunter»; sshpass -p «hunter» ssh -p 22 db",
        "openssl rsa -passin pass:«hunter»; keytool -storepass «hunter»",
        "htpasswd -bc users ann «hunter»",
        "aws configure set aws_secret_access_key «plainword»",
        "aws ssm put-parameter --name /prod/db-password --value «hunter»",
        "kubectl create secret generic db --from-literal=password=«hunter»",
        "PGPASSWORD=«hunter» psql; MYSQL_PWD=«hunter» mysql; $env:API_KEY = '«hunter»'",
        "CREATE USER a IDENTIFIED BY '«hunter»'; ALTER ROLE a WITH PASSWORD '«hunter»';",
        # Config files
        "DB_PASSWORD=«-#»\nDB_PASS=«ab(cd»\nAPP_SECRET=«{a1b2c3»\nOPENAI_KEY=«#»\nB_TOKEN=«a)b;c»",
        "POSTGRES_PASSWORD=«password»\nX=${DB_PASSWORD:-«hunter»}",
        'password          = "«hunter»"',
        "password: |\n  «one\n  two»\nuser: app",
        "db:\n  password: «correct horse battery»\n  client-key-data: «#»",
        "- name: DB_PASSWORD\n  value: «hunter»\n- name: HOST\n  value: db",
        "- value: «hunter»\n  name: DB_PASSWORD\n- value: db\n  name: HOST",
        "- name: HOST\n  value: db\n- name: DB_PASSWORD\n  value: «hunter»",
        '  - value: "«two words»" #define\r\n    name: "API_KEY"\r\n  - value: $(KEY)\r\n    name: API_KEY',
        "+- value: |\n+    «one\n+    two»\n+  name: CLIENT_SECRET",
        "env: [{value: «hunter», name: DB_PASSWORD}, {'value': '«hunter»', 'name': 'DB_PASSWORD'}]",
        "env:\\n- value: «hunter»\\n  name: DB_PASSWORD\\n",
        "kind: Secret\ndata:\n  url: «aHVudGVy»\n---\nkind: ConfigMap\ndata:\n  a: b\n",
        '<password>«hunter»</password> <wsse:Password Type="text"><![CDATA[«hunter»]]></wsse:Password>',
        '<add key="ApiKey" value="«hunter»"/> <key>Password</key>\n<string>«hunter»</string>',
        'variable "db_password" {\n  type = string\n  default = "«hunter»"\n}',
        "machine h login a password «hunter»\nmachine i\n  login a\n  password «hunter»\n",
        "ENV API_KEY «hunter»\nrequirepass «hunter2»",
        "db:5432:shop:app:«hunter»",
        "**Password:** `«hunter»`",
        # Source code
        'password = r"«hunter»"; secret = b\'«hunter»\'; api_key=SecretStr("«hunter»")',
        'const apiKey = `«hunter»`; const PASSWORD: &str = "«hunter»"; char password[] = "«hunter»";',
        'password: Optional[str] = """«hunter»"""',
        "os.environ.setdefault(\"API_KEY\", \"«hunter»\"); define('DB_PASSWORD', '«hunter»');",
        'const secret = process.env.SECRET || "«hunter2»"',
        'if password == "«hunter2»": db.setPassword("«hunter2»")',
        'get(url, auth=("app", "«hunter»")); smtp.login(user, "«hunter2»")',
        'page.fill("password", "«hunter»")',
        'user.set_password("«hunter»"); password: str = Field(default="«hunter»")',
        'DriverManager.getConnection(url, "root", "«hunter»"); jwt.sign({ id: 1, a }, "«hunter»")',
        '#define WIFI_PASSWORD "«hunter»"',
        f'MNEMONIC="«{"test " * 11}junk»"; login --token «plainword»',
        # Markup
        '<string name="api_key">«hunter»</string> <entry key="db.password">«hunter»</entry>',
        "password: !!str «hunter»\nsecret: &shared «hunter»",
        "| user | ann |\n| password | «hunter2» |",
        'Content-Disposition: form-data; name="password"\r\n\r\n«hunter»\r\n--',
        # Secrets that only their place in a command gives away
        "net user ann «hunter» /add; dotnet user-secrets set 'Db:Url' '«hunter»'; wandb login «#»",
        "ConvertTo-SecureString '«hunter»' -AsPlainText; kubectl create secret generic db --from-literal=url=«hunter»",
        "ALTER USER a PASSWORD '«hunter»'; SET PASSWORD FOR a = '«hunter»'; CREATE USER a IDENTIFIED BY «hunter»;",
        # Behind colours and escapes
        '\x1b[34;1m"password"\x1b[0m: \x1b[32m"«hunter»"\x1b[0m',
        "DB_\x1b[31m\x1b[KPASSWORD\x1b[m\x1b[K=«hunter»\n«sk-\x1b[1m#»\x1b[0m",
        "{&quot;password&quot;:&quot;«hunter»&quot;} {\\u0022secret\\u0022:\\u0022«hunter»\\u0022}",
        "a\nb\nc\n- name: \x1b[1mDB_PASSWORD\x1b[m\n  value: «hunter»\nd\ne\nf\nsecret\x1b[m=«hunter»\n",
        "https://a.example/?next=postgres%3A%2F%2Fapp%3A«hunter»%40db",
    ],
)
def test_only_the_secret_is_masked(text):
    before, *pieces = (text := re.sub("#(?!define)", BODY, text)).split("«")
    expected = before + "".join(MASK + piece.partition("»")[2] for piece in pieces)
    assert SECRETS.text(text.replace("«", "").replace("»", "")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "The secretary reset the password for you.",
        "Used 1200 tokens; max_tokens=4096, token_count: 18, time_to_first_token=0.2531",
        "def login(password: str, token: Optional[str] = None): ...",
        "token = os.environ['TOKEN']; api_key=config.api_key; password=${PASSWORD}",
        't.Errorf("token = %q", got)',
        "task-management-and-risk-assessment-overview",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b, id 29ccd257-68b1-427f-ae5f-6524b7cb6f20",
        "git push -u origin main; docker run -u 1000:1000 app; PWD=/srv/app",
        "https://example.com:8443/a?key_name=b",
        'grep "password=" old > new; input("Password: "); log("token:", token)',
        "FAIL_TO_PASS: tests/test_dates.py",
        "src/secrets.py:12:import os\ncat: /etc/passwd: Permission denied",
        "Invalid token: expired. Unexpected token: identifier",
        "rsync -u host:/srv/data .; docker run -u www-data:www-data --name mysql -p 3306:3306 mysql",
        "git checkout sk-fix-the-login-page",
        'password = os.environ["DB_PASSWORD"]\nself.token = token\nconnect(password=password, api_key=api_key)',
        "const { token } = req.body; login({ password: hashed, apiKey: process.env.API_KEY })",
        "    password: The user's password.\n    api_key: Key to use for the call",
        "PASSWORD_FILE=/run/secrets/db\nsecretName: db-2024\nGOOGLE_APPLICATION_CREDENTIALS=/etc/gcp.json",
        "if not password:\n    raise ValueError\npassword:\n  type: string",
        'fields = ["password", "email"]; sorted(rows, key=len); cache_key = "a1b2c3d4e5f6a7b8c9"',
        "postgres://app:${DB_PASSWORD}@db/x http://localhost:3000/@vite/client",
        'curl -H "Authorization: Bearer $TOKEN" -b jar.txt; mysql -u root -p shop',
        "def seek(self, cookie, whence=0): ...\ndef load(keyfile=None, password=None):\n  password.encode('latin1')",
        "#define SSL_R_BAD_PSK 219\n#define sk_IPAddressOrRange_num(sk)",
        'Use the --password option, or export API_KEY="YOUR_API_KEY".',
        "| password | string | The user's |\nrandom_seed = 1234567\nrun cargo login afterwards",
        "usage: x --password PASSWORD --token <token>\npermissions:\n  id-token: write",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert SECRETS.text(text) == text


@pytest.mark.parametrize(
    "holder",
    [
        lambda value: {"X-Api-Key": value},
        lambda value: {"auth": {"nested": [value]}},
        lambda value: json.dumps({"outer": json.dumps({"refresh_token": value})}),
        lambda value: [{"key": "db.password", "value": {"stringValue": value}}],
        lambda value: ["deploy", "--token", value],
        lambda value: ["curl", "-u", f"admin:{value}", "x"],
        lambda value: {"command": "mysql", "args": [f"-p{value}"]},
        lambda value: {"env": [["DB_PASSWORD", value]]},
        lambda value: {"env": {"OPENAI_KEY": f"a1b2c3d4{value}"}},
        lambda value: {"pwd": f"{value}7"},
        lambda value: {"selector": "#password", "value": value},
        lambda value: {"element": "Password field", "ref": "e7", "text": value},
        lambda value: {"ParameterKey": "DBPassword", "ParameterValue": value},
        lambda value: {"kind": "Secret", "stringData": {"url": value}},
        lambda value: f'{{"password": "{value}", "password": "x"}}',
    ],
)
def test_a_name_gives_its_value_away(holder):
    assert "plainword" not in json.dumps(SECRETS.value(holder("plainword")))


@pytest.mark.parametrize(
    "value",
    [
        {"prompt": "hello"},
        {"error": {"message": "hello"}},
        {"input.value": "hello"},
        {"retrieval.documents.0.document.content": "hello"},
        {"langfuse.observation.input": "hello"},
        {"name": "gen_ai.user.message", "time": None, "attributes": {"content": "hello"}},
    ],
)
def test_strict_also_masks_prompts_and_results(value):
    assert SECRETS.value(value) == value
    assert "hello" not in json.dumps(STRICT.value(value))


def test_counts_and_a_tools_own_input_are_no_secrets():
    value = {"input_tokens": 5, "input_token_details": {"cache_read": 1}, "PASS_TO_PASS": ["a"], "author": "x"}
    value |= {"pwd": "/srv/app2", "key": "Enter", "names": ["API_KEY", "DB_HOST"], "argv": ["ssh", "-p", "22"]}
    assert SECRETS.value(value) == value
    assert STRICT.value({"input": "*** Begin Patch"}) == {"input": "*** Begin Patch"}


json_values = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)


@given(json_values, st.text(), st.sampled_from(" \n=:'\"("), st.integers(0, 3))
def test_a_key_is_found_wherever_it_stands(beside, before, gap, layers):
    text = f"{before}{gap}sk-{BODY}"
    value = [beside, {text: text}]
    for _ in range(layers):
        value = {"held": json.dumps(value)}
    assert BODY not in json.dumps(SECRETS.value(value))


def test_json_in_strings_in_json_ends():
    value = "[" * 150 + json.dumps("[" * 150 + json.dumps(f"sk-{BODY}") + "]" * 150) + "]" * 150
    assert BODY not in SECRETS.value(value)


@pytest.mark.parametrize("shift", [-200_000, -20, 40_000])
def test_a_secret_is_whole_across_the_windows_of_a_long_text(shift):
    before, after = "." * (2**20 + shift), "." * 2**17
    for opening, secret, closing in (("", f"sk-{BODY}", ""), ("BEGIN PRIVATE KEY-----", "A" * 300_000, "-----END")):
        assert SECRETS.text(before + opening + secret + closing + after) == before + opening + MASK + closing + after


def test_a_name_is_masked_before_it_is_cut():
    assert safe_name("x" * 185 + f" sk-{BODY}") == "x" * 185 + " " + MASK


@pytest.mark.parametrize("around", ["password={}\n", 'token = "{}"', "secret: |\n  {}\n", "<password>{}</password>"])
def test_a_long_value_is_masked_whole(around):
    assert SECRETS.text(around.format(BODY * 100)) == around.format(MASK)
