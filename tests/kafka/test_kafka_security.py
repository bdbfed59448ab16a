"""TLS and SASL against a real broker, with the options of Kafka's Java client."""

import base64
import datetime
import json
import ssl
import time
import urllib.parse

import pytest
from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
from confluent_kafka import admin
from services.aws import REGION
from services.certificates import Identity
from services.kafka import PASSWORD, SECURITY, quoted
from services.key_stores import KEY_PASSWORD, STORE_PASSWORD
from services.web import serve


@pytest.fixture(scope="module")
def greeting(kafka):
    topic = kafka.topic()
    kafka.send(topic, ["hello"])
    return topic


@pytest.fixture
def query(kafka, greeting):
    def of(listener, topic=greeting, **options):
        protocol = {"SASL": "SASL_PLAINTEXT", "SASL_TLS": "SASL_SSL"}.get(listener, "SSL")
        client = {f"kafka_{k}": v for k, v in ({"security_protocol": protocol} | options).items()}
        source = kafka.read(topic, bootstrapServers=kafka.addresses[listener], **client)
        return f"SELECT CAST(value AS STRING) AS value FROM {source}"

    return of


def store_options(folder, kind):
    return {
        "ssl_truststore_location": f"{folder}/trust.{kind}",
        "ssl_truststore_password": STORE_PASSWORD,
        "ssl_truststore_type": kind,
        "ssl_keystore_location": f"{folder}/key.{kind}",
        "ssl_keystore_password": STORE_PASSWORD,
    } | ({} if kind == "PKCS12" else {"ssl_key_password": KEY_PASSWORD})


def login(module, **entries):
    pairs = " ".join(f"{name}={quoted(value)}" for name, value in entries.items())
    return f"kafkashaded.{SECURITY}.{module}LoginModule required {pairs};"


@pytest.mark.parametrize("kind", ["JKS", "PKCS12", "PEM"])
def test_mutual_tls(project, query, stores, kind):
    statement = query("MTLS", **store_options("/Volumes/a/b/c", kind))
    out, warnings = project.call(
        "sql", statement, "--format=csv", f"--mount=/Volumes/a/b/c={stores}"
    )
    assert (out, warnings) == ("value\nhello\n", "")


def test_pem_within_the_options(project, query, kafka):
    client = Identity("client", kafka.authority)
    options = {
        "ssl_truststore_certificates": kafka.authority.certificate_pem().replace("\n", " "),
        "ssl_keystore_key": client.key_pem(),
        "ssl_keystore_certificate_chain": client.certificate_pem(),
    }
    assert project.column(query("MTLS", **options)) == ["hello"]


def test_a_broker_must_prove_its_name(project, query, stores, kafka, monkeypatch):
    error = project.fails("sql", query("TLS"))
    assert "KAFKA_ACCESS_DENIED" in error
    assert "certificate verify failed" in error
    monkeypatch.setenv("SSL_CERT_FILE", str(stores / "trust.PEM"))
    assert project.column(query("TLS")) == ["hello"]

    def by_another_name(**options):
        return query("TLS", broker_address_family="v4", **options).replace("127.0.0.1", "localhost")

    assert "certificate verify failed" in project.fails("sql", by_another_name())
    assert project.column(by_another_name(ssl_endpoint_identification_algorithm="")) == ["hello"]
    assert "KAFKA_" in project.fails("sql", query("MTLS"))
    assert "security.protocol" in project.fails("sql", query("TLS", security_protocol="PLAINTEXT"))


@pytest.mark.parametrize(
    ("kind", "change", "words"),
    [
        ("JKS", {"ssl_truststore_password": "hunter2"}, "trust.JKS: its password is wrong"),
        ("JKS", {"ssl_key_password": "hunter2"}, "key.JKS: its key's password is wrong"),
        ("PKCS12", {"ssl_keystore_password": "hunter2"}, "key.PKCS12: its password is wrong"),
        ("PEM", {"ssl_key_password": "hunter2"}, "password is wrong"),
        ("PEM", {"ssl_keystore_location": "{}/trust.JKS"}, "holds no private key"),
        ("PEM", {"ssl_truststore_location": "{}/absent"}, "PATH_NOT_FOUND"),
        ("PEM", {"ssl_truststore_location": __file__}, "neither JKS, PKCS12 nor PEM"),
    ],
)
def test_stores_that_cannot_be_read(project, query, stores, kind, change, words):
    options = store_options(stores, kind) | {k: v.format(stores) for k, v in change.items()}
    error = project.fails("sql", query("MTLS", **options))
    assert words in error
    assert "hunter2" not in error


def test_a_store_that_is_cut_short(project, query, stores):
    for kind in ("JKS", "PKCS12", "PEM"):
        whole = (stores / f"key.{kind}").read_bytes()
        for size in (5, 40, len(whole) // 2, len(whole) - 30):
            options = {"ssl_keystore_location": project.write("cut", whole[:size])}
            statement = query("MTLS", **store_options(stores, kind) | options)
            assert "INVALID_KEY_STORE" in project.fails("sql", statement)


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_passwords(project, query, kafka, stores, mechanism):
    module = "plain.Plain" if mechanism == "PLAIN" else "scram.Scram"
    if mechanism != "PLAIN":
        info = admin.ScramCredentialInfo(admin.ScramMechanism[mechanism.replace("-", "_")], 4096)
        change = admin.UserScramCredentialUpsertion("alice", info, PASSWORD.encode())
        kafka.admin.alter_user_scram_credentials([change])["alice"].result()
        kafka.topic()  # The broker applies changes in order.

    def statement(listener, password):
        jaas = login(module, username="alice", password=password)
        trust = stores / "trust.PEM"
        return query(
            listener, sasl_mechanism=mechanism, sasl_jaas_config=jaas, ssl_truststore_location=trust
        )

    for listener in ("SASL", "SASL_TLS"):
        assert project.column(statement(listener, PASSWORD)) == ["hello"]
    error = project.fails("sql", statement("SASL_TLS", "hunter2"))
    assert "KAFKA_ACCESS_DENIED" in error
    assert "Authentication failed" in error
    assert "hunter2" not in error


def test_a_secret_reaches_no_file_or_message(project, query):
    jaas = login("plain.Plain", username="alice", password="hunter2")
    statement = query("SASL", sasl_mechanism="PLAIN", sasl_jaas_config=jaas, debug="all")
    streaming = statement.replace("FROM ", "FROM STREAM ")
    project.define(
        f"CREATE STREAMING TABLE t AS {streaming}; CREATE MATERIALIZED VIEW v AS {statement}"
    )
    said = project.fails("run") + str(project.sql("SELECT * FROM event_log(TABLE(t))"))
    said += "".join(project.call("sql", f"EXPLAIN {statement}"))
    assert "KAFKA_ACCESS_DENIED" in said
    assert "hunter2" not in said
    files = [path for path in project.warehouse.rglob("*") if path.is_file()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


def test_a_topic_that_the_user_may_not_read(project, query, kafka, topic):
    rule = admin.AclBinding(
        *(admin.ResourceType.TOPIC, topic, admin.ResourcePatternType.LITERAL, "User:bob", "*"),
        *(admin.AclOperation.ALL, admin.AclPermissionType.ALLOW),
    )
    kafka.admin.create_acls([rule])[rule].result()
    kafka.topic()
    jaas = login("plain.Plain", username="alice", password=PASSWORD)
    error = project.fails(
        "sql", query("SASL", topic, sasl_mechanism="PLAIN", sasl_jaas_config=jaas)
    )
    assert all(part in error for part in ("KAFKA_ACCESS_DENIED", topic, "authorization failed"))


def last_token(kafka):
    return kafka.tokens.read_text().split()[-1]


def test_oauth_with_client_credentials(project, query, kafka, monkeypatch):
    claims = json.dumps({"sub": "app", "exp": int(time.time()) + 3600}).encode()
    token = f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.c2ln"
    granted = "Basic " + base64.b64encode(b"app:hunter2").decode()

    def answer(request, body):
        if request.headers["authorization"] == granted and b"scope=read" in body:
            return 200, json.dumps({"access_token": token})
        return 401, '{"error": "invalid_client"}'

    issuer, tls = (
        Identity("issuer", kafka.authority, "127.0.0.1"),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
    )
    tls.load_cert_chain(project.write("issuer", issuer.key_pem() + issuer.certificate_pem()))
    monkeypatch.setenv(
        "SSL_CERT_FILE", str(project.write("trusted", kafka.authority.certificate_pem()))
    )
    monkeypatch.setenv("no_proxy", "*")
    with serve(answer, tls) as url:

        def statement(secret):
            return query(
                "SASL_TLS",
                sasl_mechanism="OAUTHBEARER",
                sasl_oauthbearer_token_endpoint_url=url,
                sasl_login_callback_handler_class=f"{SECURITY}.oauthbearer.OAuthBearerLoginCallbackHandler",
                sasl_jaas_config=login(
                    "oauthbearer.OAuthBearer", clientId="app", clientSecret=secret, scope="read"
                ),
            )

        assert project.column(statement("hunter2")) == ["hello"]
        assert last_token(kafka) == token
        error = project.fails("sql", statement("hunter3"))
    assert "KAFKA_ACCESS_DENIED" in error
    assert "hunter" not in error


def signed_url(token):
    url = urllib.parse.urlsplit(base64.urlsafe_b64decode(token + "===").decode())
    fields = dict(urllib.parse.parse_qsl(url.query))
    assert fields.pop("User-Agent")
    return url[:3], fields


@pytest.mark.parametrize("mechanism", ["AWS_MSK_IAM", "OAUTHBEARER"])
def test_msk_tokens_are_those_of_the_aws_signer(project, query, kafka, aws, mechanism):
    if mechanism == "OAUTHBEARER":
        aws.setenv("AWS_SESSION_TOKEN", "a/b+c= ~")
    handler = "shadedmskiam.software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler"
    statement = query("SASL", sasl_mechanism=mechanism, sasl_login_callback_handler_class=handler)
    assert project.column(statement) == ["hello"]
    ours = signed_url(last_token(kafka))
    then = datetime.datetime.strptime(ours[1]["X-Amz-Date"], "%Y%m%dT%H%M%SZ")
    aws.setattr("botocore.auth.get_current_datetime", lambda: then)
    assert ours == signed_url(MSKAuthTokenProvider.generate_auth_token(REGION)[0])
    aws.delenv("AWS_ACCESS_KEY_ID")
    assert "found no AWS credentials" in project.fails("sql", statement)


@pytest.mark.usefixtures("aws")
def test_msk_with_a_profile_in_place_of_the_environment(project, query, kafka, tmp_path):
    jaas = 'software.amazon.msk.auth.iam.IAMLoginModule required awsProfileName="p";'
    statement = query("SASL", sasl_mechanism="AWS_MSK_IAM", sasl_jaas_config=jaas)
    assert "the AWS profile `p` has no keys" in project.fails("sql", statement)
    (tmp_path / "aws-credentials").write_text("[p]\naws_access_key_id=P\naws_secret_access_key=s\n")
    assert project.column(statement) == ["hello"]
    assert signed_url(last_token(kafka))[1]["X-Amz-Credential"].startswith("P/")


@pytest.mark.usefixtures("moto")
def test_msk_with_a_role(project, query, kafka):
    jaas = 'software.amazon.msk.auth.iam.IAMLoginModule required awsRoleArn="arn:aws:iam::123456789012:role/r";'
    assert project.column(query("SASL", sasl_mechanism="AWS_MSK_IAM", sasl_jaas_config=jaas)) == [
        "hello"
    ]
    assert signed_url(last_token(kafka))[1]["X-Amz-Credential"].startswith("ASIA")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "the SASL mechanism GSSAPI"),
        ({"sasl_mechanism": "PLAIN"}, "needs a username"),
        ({"sasl_mechanism": "OAUTHBEARER"}, "token.endpoint.url"),
    ],
)
def test_incomplete_logins(project, query, options, words):
    assert words in project.fails("sql", query("SASL", **options))
