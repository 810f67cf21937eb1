import pytest

from tests.importing.exports import as_csv, read

# The columns of the id, title, requester, date opened, priority, category, team and date resolved,
# and then those that no field may take.
HEADERS = {
    "GLPI": [
        "ID;Título;Solicitante - Solicitante;Fecha de apertura;Prioridad;Categoría;"
        "Asignado a - Grupo de técnicos;Fecha de solución;Entidad;Asignado a - Técnico",
        "ID;Titel;Anforderer - Anforderer;Eröffnungsdatum;Priorität;Kategorie;"
        "Zugewiesen an - Technikergruppe;Lösungsdatum;Einheit;Status",
        "ID;Titolo;Richiedente - Richiedente;Data di apertura;Priorità;Categoria;"
        "Assegnatario - Gruppo tecnico;Data di chiusura;Entità;Tipo",
        "ID;Título;Requerente - Requerente;Data de abertura;Prioridade;Categoria;"
        "Atribuído para - Grupo técnico;Data da solução;Última atualização",
    ],
    "Jira": [
        "Clave de incidencia;Resumen;Informador;Creada;Prioridad;Tipo de Incidencia;Componentes;"
        "Resuelta;Resolución;Etiquetas",
        "Vorgangsschlüssel;Zusammenfassung;Autor;Erstellt;Priorität;Vorgangstyp;Komponente/n;"
        "Erledigt;Lösung;Zugewiesene Person;Projektbeschreibung",
        "Clé de ticket;Résumé;Rapporteur;Création;Priorité;Type de ticket;Composants;Résolue;"
        "Résolution;État",
        "Chave da item;Resumo;Relator;Criado;Prioridade;Tipo de item;Componentes;Resolvido;"
        "Resolução;Categorias",
        "Chiave ticket;Riepilogo;Richiedente;Creati;Priorità;Tipo ticket;Componenti;Risolti;"
        "Risoluzione",
    ],
    "ServiceNow": [
        "Número;Descripción breve;Solicitante;Abierto;Prioridad;Categoría;Grupo de asignación;"
        "Resuelto;Asignado a",
        "Nummer;Kurzbeschreibung;Anrufer;Geöffnet;Prioritaet;Kategorie;Zuweisungsgruppe;Gelöst",
        "Numéro;Brève description;Appelant;Ouvert;Priorité;Catégorie;"
        "Groupe d\u2019affectation;Résolu",
        "Número;Descrição resumida;Solicitante;Aberto(a);Prioridade;Categoria;"
        "Grupo de atribuição;Resolvido",
    ],
    "Zendesk": [
        "ID;Betreff;Anfragender;Angefragt;Priorität;Tickettyp;Gruppe;Gelöst;Mitarbeiter",
        "ID;Sujet;Demandeur;Date de la demande;Priorité;Type;Groupe;Résolu;Assigné",
    ],
    "Freshdesk": [
        "ID del ticket;Asunto;Nombre completo;Hora de creación;Prioridad;Tipo;Grupo;"
        "Hora de resolución;Agente",
        "ID ticket;Oggetto;Nome completo;Ora di creazione;Priorità;Tipo;Gruppo;Ora di chiusura",
    ],
    "OTRS": [
        "TicketNumber;Subject;CustomerName;Created;Priority;Type;Queue;Closed;Owner;ArticleTree",
        "Ticket#;Title;From;Created;Priority;Service;Queue;Closed;Age",
        "Ticketnummer;Betreff;Kundenname;Erstellt;Priorität;Typ;Queue;Geschlossen;Besitzer",
        "Numéro de ticket;Sujet;De;Créé;Priorité;Type;File;Fermé;Propriétaire",
    ],
    None: [
        "Nr.;Betreff;Kunde;Datum;Dringlichkeit;Thema;Zuständiges Team;Geschlossen am;Status",
        "Código;Asunto del ticket;Cliente;Fecha;Urgencia;Motivo;Equipo;Fecha de cierre",
    ],
}
CELLS = ["7", "No Wi-Fi", "Ann", "14/03/2025 09:05", "Alta", "Fault", "Net", "14/03/2025 12:05"]


@pytest.mark.parametrize(
    ("vendor", "header"), [(vendor, each) for vendor in HEADERS for each in HEADERS[vendor]]
)
def test_an_export_in_another_language_needs_no_flag(tmp_path, vendor, header):
    columns = header.split(";")
    row = CELLS + ["Something else"] * (len(columns) - len(CELLS))
    reading, (ticket,) = read(tmp_path, as_csv([columns, row], delimiter=";"))
    assert (reading.vendor, reading.warnings) == (vendor, [])
    assert set(reading.mapping.values()) == set(columns[: len(CELLS)])
    assert (ticket.title, ticket.user_name, ticket.submitted_at) == (
        *CELLS[1:3],
        "2025-03-14T09:05:00",
    )
    assert (ticket.priority, ticket.category, ticket.assigned_team) == tuple(CELLS[4:7])
    assert (ticket.answer["source_id"], ticket.answer["hours"]) == ("7", 3)


def test_such_a_header_puts_the_day_first_and_says_so(tmp_path):
    export = "Titel;Kategorie;Erstellt\nDrucker;Hardware;01.02.25 09:00\n"
    reading, (ticket,) = read(tmp_path, export)
    assert ticket.submitted_at == "2025-02-01T09:00:00"
    assert "read as 01 February 2025" in reading.warnings[0]
    reading, (ticket,) = read(tmp_path, export, date_order="mdy")
    assert (ticket.submitted_at[:10], reading.warnings) == ("2025-01-02", [])


def test_no_group_is_no_label_in_any_language(tmp_path):
    (ticket,) = read(tmp_path, "Objet;Priorité;Groupe;Type\nÉcran;Aucune;Aucun groupe;Panne\n")[1]
    assert (ticket.priority, ticket.assigned_team, ticket.category) == ("", "", "Panne")
