"""What is masked, and what must stay as it is. Every credential here is made up."""

import random

import pytest

from opsx_render.secrets import credentials_in, mask

RANDOM = "q7Zt2LmX9vB4nK8cR1wY6pD3sF5gH0jA"
KEY_LINES = f"{RANDOM}{RANDOM}\n{RANDOM}+/=="
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))

KEYS = [
    *(f"{prefix}{RANDOM}" for prefix in ("sk-", "sk-ant-api03-", "sk-proj-a_", "xai-", "sk_live_")),
    *(f"{prefix}{RANDOM}" for prefix in ("ghp_", "github_pat_", "glpat-", "hf_", "npm_", "AIza")),
    f"xoxb-1234-{RANDOM}",
    "sk-" + "0123456789abcdef" * 2,
    "sk-" + "a" * 40,
    "AKIA" + RANDOM[:16].upper(),
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    f"{BEGIN}\n{KEY_LINES}\n{END}",
    f"{BEGIN}\nProc-Type: 4,ENCRYPTED\n\n{KEY_LINES}\n{END}",
    f"{BEGIN}\\n{RANDOM}\\n{END}",
    f"{BEGIN}\n{KEY_LINES}",
]
FORMS = [
    "SMTP_PASSWORD={}",
    "It commits SMTP_PASSWORD={} in .env.",
    "export DB_PASS='{}' && ./run",
    'PGPASSWORD="{}" psql',
    "STRIPE_KEY={}",
    "SECRET_KEY_BASE={}",
    "API_KEY_2={}",
    "GITHUB_TOKEN={}\nDEBUG=1",
    "`SMTP_PASSWORD={}` is committed",
    "`SMTP_PASSWORD`: `{}`",
    "**client_secret**: {}",
    "**Password:** {}",
    "password: **{}**",
    "SMTP_PASSWORD: {} is committed",
    "smtp:\n  password: {}\n  port: 25",
    "password: |\n  {}\nport: 25",
    "password:\n  {}\nport: 25",
    "auth-token: {}",
    "token={}",
    "password = {}",
    "spring.datasource.password={}",
    '{{"apiKey": "{}", "port": 25}}',
    '{{"apiKey":\n  "{}"}}',
    '{{\\"apiKey\\":\\"{}\\"}}',
    "{{'dbPassword': '{}'}}",
    'password: str = "{}"',
    'secret = b"{}"',
    'password = """{}"""',
    'os.environ["API_TOKEN"] = "{}"',
    'if password == "{}":',
    "'password' => '{}',",
    'apiKey := "{}"',
    'password="{}',
    "password: “{}”",
    "login(user, password='{}')",
    "(see SMTP_PASSWORD={}).",
    "mysql --password={} -h db",
    "https://example.test/cb?access_token={}&state=1",
    "Server=db;Password={};Database=app",
    "//registry.example.test/:_authToken={}",
    "curl -H 'X-Api-Key: {}' localhost",
    "Authorization: Bearer {}",
    '"Authorization": "Basic {}"',
    "postgres://app:{}@db:5432/app",
    "redis://:{}@cache",
    "https://x-access-token:{}@example.test/a.git",
    "配置里有SMTP_PASSWORD={}，请删除",
    "数据库密码：{}。",
]
VALUES = ["hunter2", "swordfish", "Tr0ub4dor&3", "p@ss/w0rd!", "pässwörd9", "12345678", RANDOM]
ORDINARY = [
    "migrate-pk-columns-to-uuid-v7",
    "pk_users_2024_partition_idx",
    "sk-learn-upgrade-to-v15-migration",
    "sk_customer_dimension_2024_idx",
    "npm_config_registry_2024_mirror",
    "hf_hub_download_v2_with_retries",
    "task-1234567890abcdef1234",
    "3f786850e387550fdab836ed7e6dc881de23001b",
    "key: 123e4567-e89b-12d3-a456-426614174000",
    "max_tokens: 4096",
    "MAX_TOKENS=4096",
    "primary_key=True",
    "PARTITION_KEY=tenant_id",
    "cache_key: user_id",
    "cache_key: 9f86d081884c7d659a2feaa0c55ad015",
    "key=lambda row: row.id",
    "eos_token='</s>'",
    "password_min_length: 12",
    "TOKEN_URL=https://example.test/token",
    "PASSWORD_FILE=/run/secrets/db",
    "PWD=/home/me",
    "bypass=cache, first_pass: layout",
    "PASS: test_login",
    "password: str",
    "def login(password: str, token: Optional[str] = None) -> None:",
    "password: string;",
    "has_password=True",
    "token = request.token",
    "token = resp.data",
    "token = new_token",
    "Client(api_key=key, retries=2)",
    "password = find_password(realm, uri,",
    "const token = await fetchToken();",
    "self.password = password",
    "connect(password=password, api_key=cfg.api_key)",
    "apiKey: process.env.OPENAI_API_KEY,",
    "apiKey: OPENAI_API_KEY",
    'password=os.environ["X"]',
    'SECRET_KEY = os.getenv("SECRET_KEY")',
    "token = secrets.token_hex(32)",
    "if token == expected: pass",
    "tokens.map(token => token.id)",
    "token::Kind",
    'getpass("Password: ") or input("Token: ")',
    "SMTP_PASSWORD=$SMTP_PASSWORD",
    'SMTP_PASSWORD="${SMTP_PASSWORD}"',
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "API_KEY=<your key>",
    "SMTP_PASSWORD=…",
    "SMTP_PASSWORD=\nSMTP_PORT=25",
    "`SMTP_PASSWORD=` is empty",
    'password=""',
    "credentials: { user: name }",
    "postgres://app:${DB_PASSWORD}@db/app",
    "http://localhost:3000/@vite/client",
    "git@example.test:team/app.git",
    "Authorization: Bearer <token>",
    "Bearer authentication-middleware is missing",
    f"The file begins with {BEGIN} and is committed.",
    "P1 auth/token.py: The password: it is stored in clear",
    "P1 config/secret: Anyone can read it.",
    "auth/token.py:12",
    "credentials:12",
    "Password: stored in clear.",
    "Refresh token: rotation is missing.",
    "The token: clients keep it for ever.",
    "`SMTP_PASSWORD`: must come from the environment",
    "reset-password: proposal approved",
    "add-api-key: 3/5 tasks",
    "password: 以明文存储",
]


@pytest.mark.parametrize("key", KEYS)
def test_a_key_is_masked_by_its_shape(key):
    assert mask(f"It logs ({key}), twice.") == "It logs ([secret]), twice."


@pytest.mark.parametrize("form", FORMS)
def test_only_the_value_under_a_credentials_name_is_masked(form):
    masked = form.format("[secret]")

    assert {value: mask(form.format(value)) for value in VALUES} == dict.fromkeys(VALUES, masked)
    assert mask(masked) == masked


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ('password: "it is a \\" secret" here', 'password: "[secret]" here'),
        ("password: correct horse battery staple\nport: 25", "password: [secret]\nport: 25"),
        ("SMTP_PASSWORD=my.secret.password", "SMTP_PASSWORD=[secret]"),
        ("POSTGRES_PASSWORD=password", "POSTGRES_PASSWORD=[secret]"),
        ("password: my_secret_password", "password: [secret]"),
        ("DB_PASS=$2b$12$abc", "DB_PASS=[secret]"),
        ("DB_PASS=ab(c)d9", "DB_PASS=[secret]"),
        ("API_KEY=123e4567-e89b-12d3-a456-426614174000", "API_KEY=[secret]"),
        (f"stripe_key: {RANDOM}", "stripe_key: [secret]"),
        (f"It sends Bearer {RANDOM}.", "It sends Bearer [secret]."),
        (f"token={'a1' * 5000} ok", "token=[secret] ok"),
        ("a_token=x1;b_token=y2", "a_token=[secret];b_token=[secret]"),
    ],
    ids=lambda text: text[:30],
)
def test_an_awkward_value_is_masked_whole(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize("text", ORDINARY)
def test_names_code_and_prose_stay_as_they_are(text):
    assert mask(text) == text


def test_a_known_value_is_masked_anywhere_and_the_longer_of_two_whole():
    known = ["", "opaque-1", "opaque-1-and-more"]

    assert mask("x=opaque-1-and-more, yopaque-1", known) == "x=[secret], y[secret]"


def test_the_environments_credentials_are_not_its_paths_words_or_settings():
    environment = {
        "ACME_API_KEY": " opaque-value-1\n",
        "POSTGRES_PASSWORD": "postgres",
        "GOOGLE_APPLICATION_CREDENTIALS": "/home/me/key.json",
        "MAX_TOKENS": "100000000",
        "TOKENIZER_NAME": "bert-base-uncased",
    }

    assert credentials_in(environment) == ("opaque-value-1",)


def test_an_assigned_password_is_masked_among_any_other_lines():
    dice = random.Random(1)
    for _ in range(300):
        lines = [*dice.sample(ORDINARY, 4), dice.choice(FORMS).format("hunter2")]
        dice.shuffle(lines)

        assert "hunter2" not in mask("\n".join(lines))


@pytest.mark.parametrize("value", ["hunter2!", RANDOM])
@pytest.mark.parametrize(
    "form", ["mysql --password {} -h db", "Run `tool --api-key '{}'`.", "It passes --token {}."]
)
def test_the_value_of_a_credentials_option_is_masked(form, value):
    assert mask(form.format(value)) == form.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "The --password option is required.",
        "tool --password $DB_PASSWORD_2 --token --retries=3",
        "tool --max-tokens 1000000 --token-file keys/v2.txt --model gpt-5.4",
    ],
)
def test_other_words_after_an_option_stay(text):
    assert mask(text) == text
