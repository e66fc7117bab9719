"""People as files name them."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.exports.tables.read_tables import BLANKS
from engine.exports.tables.source import Grid
from engine.exports.tables.students_csv import SUMMARY_ROW, full_names

HEADERS = {
    "id": "ID number|SIS User ID|sis_id|OrgDefinedId|Student ID|Student number|Student no|Student no.|"
    "ID-Nummer|Matrikelnummer|Número de ID|Número de identificação|Numéro d'identification|"
    "Numéro d’identification|学号|学号/工号|ID",
    "login": "Username|SIS Login ID|Login|Anmeldename|Nombre de usuario|Identificação de usuário|"
    "Nom d'utilisateur|用户名",
    "email": "Email address|Email|User Email|E-Mail-Adresse|Dirección de correo|Correo electrónico|"
    "Endereço de e-mail|Adresse de courriel|电子邮件地址|电子邮件|Email地址|邮箱",
    "name": "Full name|Name|Student|Student name|Vollständiger Name|Nombre completo|Nome completo|"
    "Nom complet|姓名|学生姓名",
    "given_name": "First name|Given name|Vorname|Nombre|Nome|Prénom|名|名字",
    "family_name": "Last name|Surname|Family name|Nachname|Apellido(s)|Apellidos|Sobrenome|Nom de famille|"
    "Nom|姓|姓氏",
    "section": "Section|Groups|Group|Gruppen|Gruppe|Grupos|Grupo|Groupes|班级|小组",
}
SOMEONE = "|".join(HEADERS[field] for field in ("id", "login", "email", "name", "family_name"))


class Person(NamedTuple):
    id: str = ""
    login: str = ""
    email: str = ""
    number: str = ""
    """The platform's own number for the account."""
    name: str = ""
    other_name: str = ""
    given_name: str = ""
    section: str = ""
    staff: bool = False

    @property
    def label(self) -> str:
        """What tells them apart best, as it is written in `aliases`."""
        return self.email or self.id or self.login or (f"user {self.number}" if self.number else self.name)

    def __str__(self) -> str:
        return f"{self.name} ({self.label})" if self.name and self.name != self.label else self.label


def each(people: pd.DataFrame) -> list[Person]:
    return [Person(*row) for row in people.to_numpy(object).tolist()]


def people_in(grid: Grid, **given: "str | pd.Series") -> tuple[pd.DataFrame, NDArray[np.intp]]:
    """Everyone in a grid, and each row's position among them. A field may be given as headers or values."""
    fields = {
        name: grid.column(source) if isinstance(source, str) else source
        for name, source in (HEADERS | given).items()
    }
    rows = pd.DataFrame({name: column.to_numpy() for name, column in fields.items()}, dtype=object)
    return people_of(rows)


def people_of(rows: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.intp]]:
    """The different people in rows of `Person` fields, and each row's position: -1 if it names nobody."""
    codes = rows.groupby(list(rows), sort=False).ngroup().to_numpy()
    people = rows.iloc[np.unique(codes, return_index=True)[1]].reset_index(drop=True)
    staff = people["staff"].astype(bool) if "staff" in people else False
    people = people.reindex(columns=[*Person._fields[:-1], "family_name"], fill_value="").astype(object)
    for field in ("id", "login", "email", "number"):
        people[field] = pd.Series([_key(value) for value in people[field]], dtype=object)

    labels = people["name"] + people["family_name"] + people["given_name"].replace("NA", "")
    names = full_names(people["name"], people["given_name"], people.pop("family_name"))
    people["name"] = pd.Series(names, dtype=object)
    people["section"] = people["section"].replace({"NA": "", "-": ""})
    real = np.array(
        [
            person.label not in ("", "-") and not SUMMARY_ROW.fullmatch(label or person.label)
            for person, label in zip(each(people), labels, strict=True)
        ],
        dtype=bool,
    )
    positions = np.where(real, real.cumsum() - 1, -1)
    return people.assign(staff=staff)[real].reset_index(drop=True), positions[codes]


def _key(value: str) -> str:
    """An id without a spreadsheet's armour. One that a spreadsheet has rounded (2.02E+11) is lost."""
    value = value.removeprefix("mailto:").lstrip("#'=").strip('"')
    return "" if value.lower() in BLANKS or re.fullmatch(r"\d[.,]\d+E\+\d+", value) else value


def name_words(name: str) -> list[str]:
    text = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", name[:200])).casefold()
    return re.findall(r"[^\s,.;_()\-·]+", text)


def name_keys(name: str) -> set[str]:
    """What a name comes to with either part first, whatever its case, accents and spacing."""
    words = name_words(name)
    return {"".join(words[first:] + words[:first]) for first in range(len(words))}
