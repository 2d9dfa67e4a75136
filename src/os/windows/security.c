#include "os/windows/security.h"

#include <sddl.h>
#include <string.h>

/* The SID at the start of this process's TOKEN_USER or TOKEN_MANDATORY_LABEL, or NULL. */
static PSID token_sid(struct arena *arena, TOKEN_INFORMATION_CLASS what)
{
    DWORD size = sizeof(SID_AND_ATTRIBUTES) + SECURITY_MAX_SID_SIZE;
    SID_AND_ATTRIBUTES *found = gv_alloc(arena, size, 1);
    HANDLE token = NULL;
    if (!found || !OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) return NULL;
    BOOL known = GetTokenInformation(token, what, found, size, &size);
    CloseHandle(token);
    return known ? found->Sid : NULL;
}

const char *gv_user_sid(struct arena *arena)
{
    PSID user = token_sid(arena, TokenUser);
    char *text = NULL;
    if (!user || !ConvertSidToStringSidA(user, &text)) return NULL;
    const char *copy = gv_copy(arena, text);
    LocalFree(text);
    return copy;
}

bool gv_is_elevated(struct arena *arena)
{
    PSID label = token_sid(arena, TokenIntegrityLevel);
    return label && *GetSidSubAuthority(label, *GetSidSubAuthorityCount(label) - 1U) >=
                        SECURITY_MANDATORY_HIGH_RID;
}

SECURITY_ATTRIBUTES *gv_private_security(struct arena *arena)
{
    const char *user = gv_user_sid(arena);
    if (!user) return NULL;
    /* Nothing from the parent; all access for the user and the system, passed on to children. */
    const char *text = gv_format(arena, "O:%sD:P(A;OICI;FA;;;%s)(A;OICI;FA;;;SY)", user, user);
    PSECURITY_DESCRIPTOR made = NULL;
    ULONG size = 0;
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorA(text, SDDL_REVISION_1, &made, &size))
        return NULL;
    SECURITY_ATTRIBUTES *security = NEW(arena, SECURITY_ATTRIBUTES);
    void *copy = security ? gv_alloc(arena, size, 1) : NULL;
    if (copy) *security = (SECURITY_ATTRIBUTES){sizeof *security, memcpy(copy, made, size), FALSE};
    LocalFree(made);
    return copy ? security : NULL;
}

/* Administrators can take any file, and own those that an elevated process makes. */
static bool is_trusted(PSID sid, PSID user)
{
    return EqualSid(sid, user) || IsWellKnownSid(sid, WinLocalSystemSid) ||
           IsWellKnownSid(sid, WinBuiltinAdministratorsSid) ||
           IsWellKnownSid(sid, WinCreatorOwnerSid) || IsWellKnownSid(sid, WinCreatorOwnerRightsSid);
}

static bool others_may_write(ACL *list, PSID user)
{
    const ACCESS_MASK changes = FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_DELETE_CHILD | DELETE |
                                WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
    for (DWORD i = 0; i < list->AceCount; i++) {
        void *found = NULL;
        if (!GetAce(list, i, &found)) return true;
        ACCESS_ALLOWED_ACE *entry = found;
        if (entry->Header.AceType == ACCESS_DENIED_ACE_TYPE || !(entry->Mask & changes)) continue;
        if (entry->Header.AceType != ACCESS_ALLOWED_ACE_TYPE) return true;
        if (!is_trusted(&entry->SidStart, user)) return true;
    }
    return false;
}

bool gv_is_private(struct arena *arena, HANDLE file)
{
    const SECURITY_INFORMATION parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
    DWORD size = 0;
    GetKernelObjectSecurity(file, parts, NULL, 0, &size);
    PSECURITY_DESCRIPTOR security = size ? gv_alloc(arena, size, 1) : NULL;
    if (!security || !GetKernelObjectSecurity(file, parts, security, size, &size)) return false;

    PSID user = token_sid(arena, TokenUser), owner = NULL;
    ACL *list = NULL;
    BOOL present = FALSE, defaulted = FALSE;
    GetSecurityDescriptorOwner(security, &owner, &defaulted);
    GetSecurityDescriptorDacl(security, &present, &list, &defaulted);
    return user && owner && present && list && is_trusted(owner, user) &&
           !others_may_write(list, user);
}
